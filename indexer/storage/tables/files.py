"""The files that hold the tracks' audio."""

from typing import Any

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from indexer.storage.tables.base import Base


class File(Base):
    """A place where a track's audio was found. Copies share a track; an upload has none."""

    __tablename__ = "files"

    path: Mapped[bytes] = mapped_column(primary_key=True)  # bytes, since names need not be text
    track_id: Mapped[int] = mapped_column(ForeignKey("tracks.id", ondelete="CASCADE"), index=True)
    size: Mapped[int] = mapped_column(BigInteger)
    modified_ns: Mapped[int] = mapped_column(BigInteger)
    # What manifests and folders last said, so that only a change there overrides an edit.
    labels: Mapped[dict[str, Any]]
