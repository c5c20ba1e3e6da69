"""The files that hold the tracks' audio."""

from typing import Any

from sqlalchemy import BigInteger, ForeignKey, false
from sqlalchemy.orm import Mapped, mapped_column

from indexer.storage.tables.base import Base


class File(Base):
    """A place where a track's audio was found. Copies share a track; an album image has several."""

    __tablename__ = "files"

    path: Mapped[bytes] = mapped_column(primary_key=True)  # bytes, since names need not be text
    track_id: Mapped[int] = mapped_column(
        ForeignKey("tracks.id", ondelete="CASCADE"), primary_key=True, index=True
    )
    # The path now holds other audio. The row tells pruning under which folder the track was lost.
    is_former: Mapped[bool] = mapped_column(server_default=false())
    is_damaged: Mapped[bool] = mapped_column(server_default=false())  # it no longer decodes

    size: Mapped[int] = mapped_column(BigInteger)
    modified_ns: Mapped[int] = mapped_column(BigInteger)
    # These tell apart files of one size and time. Earlier releases did not note them.
    inode: Mapped[int | None] = mapped_column(BigInteger)
    changed_ns: Mapped[int | None] = mapped_column(BigInteger)
    probe: Mapped[int | None] = mapped_column(BigInteger)  # a checksum of a few of its bytes
    # Checksums of the state of the folder's cue sheets, and of what they say of this file.
    sheets_stamp: Mapped[int] = mapped_column(BigInteger, server_default="0")
    sheet_checksum: Mapped[int] = mapped_column(BigInteger, server_default="0")

    # What manifests and folders last said, so that only a change there overrides an edit.
    labels: Mapped[dict[str, Any]]

    @classmethod
    def stamp_columns(cls) -> tuple[Any, ...]:
        """Enough to tell whether the file has changed."""
        return cls.path, cls.size, cls.modified_ns, cls.inode, cls.changed_ns, cls.probe


class OutdatedLabels(Base):
    """What was said of a path while it held audio that has since left it."""

    __tablename__ = "outdated_labels"

    path: Mapped[bytes] = mapped_column(primary_key=True)
    audio_digest: Mapped[str]  # of the whole file
    labels: Mapped[dict[str, Any]]


class Upload(Base):
    """A track that was uploaded. Its file may be in the data folder of another machine."""

    __tablename__ = "uploads"

    track_id: Mapped[int] = mapped_column(
        ForeignKey("tracks.id", ondelete="CASCADE"), primary_key=True
    )
    is_damaged: Mapped[bool] = mapped_column(server_default=false())  # it no longer decodes
