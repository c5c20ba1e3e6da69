"""Run on the application's connection or, for the `alembic` command, on the configured database."""

from importlib import import_module
from pkgutil import iter_modules

from alembic import context
from sqlalchemy import Connection, create_engine

from indexer.storage import tables
from indexer.storage.database import database_url
from indexer.storage.settings import read_settings
from indexer.storage.tables.base import Base

for module in iter_modules(tables.__path__):
    import_module(f"{tables.__name__}.{module.name}")


def migrate(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=Base.metadata, render_as_batch=True)
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    migrate(given)
else:
    with create_engine(database_url(read_settings())).begin() as connection:
        migrate(connection)
