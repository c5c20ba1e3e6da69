"""What all tables share."""

from typing import Any

from sqlalchemy import (
    JSON,
    MetaData,
    Text,
)
from sqlalchemy.orm import DeclarativeBase

# Without this, SQLite gives the id of the last deleted row to the next one.
IDS_NEVER_REUSED = {"sqlite_autoincrement": True}


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(column_0_label)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map = {str: Text, dict[str, Any]: JSON}  # noqa: RUF012
