"""The catalogue's tables. A change here needs a migration."""

from datetime import datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    DateTime,
    Double,
    ForeignKey,
    MetaData,
    Text,
    UniqueConstraint,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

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


class Track(Base):
    __tablename__ = "tracks"
    __table_args__ = IDS_NEVER_REUSED

    id: Mapped[int] = mapped_column(primary_key=True)
    external_id: Mapped[str | None]
    title: Mapped[str | None]
    artist: Mapped[str | None]
    album: Mapped[str | None]
    year: Mapped[int | None]
    isrc: Mapped[str | None]
    work_id: Mapped[str | None] = mapped_column(index=True)
    filename: Mapped[str]
    duration_seconds: Mapped[float]
    audio_digest: Mapped[str] = mapped_column(index=True)
    # As last read from the file. A field that differs from its tag was set by the user.
    tags: Mapped[dict[str, Any]]
    search_text: Mapped[str]


class File(Base):
    """A place where a track's audio was found. Copies share a track; an upload has none."""

    __tablename__ = "files"

    path: Mapped[bytes] = mapped_column(primary_key=True)  # bytes, since names need not be text
    track_id: Mapped[int] = mapped_column(ForeignKey("tracks.id", ondelete="CASCADE"), index=True)
    size: Mapped[int] = mapped_column(BigInteger)
    modified_ns: Mapped[int] = mapped_column(BigInteger)
    # What manifests and folders last said, so that only a change there overrides an edit.
    labels: Mapped[dict[str, Any]]


class Spectrum(Base):
    """The pooled CQT, from which any model can embed a track without its audio."""

    __tablename__ = "spectra"

    track_id: Mapped[int] = mapped_column(
        ForeignKey("tracks.id", ondelete="CASCADE"), primary_key=True
    )
    columns: Mapped[bytes]


class Model(Base):
    __tablename__ = "models"
    __table_args__ = IDS_NEVER_REUSED

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    architecture: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(DateTime(timezone=True))
    digest: Mapped[str]
    weights: Mapped[bytes] = mapped_column(deferred=True)


class Embedding(Base):
    """One model's analysis of one track. Rows never change, and their ids rise in commit order."""

    __tablename__ = "embeddings"
    __table_args__ = (UniqueConstraint("track_id", "model_id"), IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(primary_key=True)
    track_id: Mapped[int] = mapped_column(ForeignKey("tracks.id", ondelete="CASCADE"))
    model_id: Mapped[int] = mapped_column(ForeignKey("models.id"), index=True)
    vectors: Mapped[bytes]  # float16 (segments, dimensions)
    outline: Mapped[bytes]  # as `Outline.pack` writes it


class Label(Base):
    """A user's word on two tracks. The lower id comes first."""

    __tablename__ = "labels"

    first_id: Mapped[int] = mapped_column(
        ForeignKey("tracks.id", ondelete="CASCADE"), primary_key=True
    )
    second_id: Mapped[int] = mapped_column(
        ForeignKey("tracks.id", ondelete="CASCADE"), primary_key=True, index=True
    )
    same_work: Mapped[bool]


class Membership(Base):
    """Where the last grouping put a track. Both numbers are the lowest track id among its like."""

    __tablename__ = "memberships"

    track_id: Mapped[int] = mapped_column(
        ForeignKey("tracks.id", ondelete="CASCADE"), primary_key=True
    )
    group: Mapped[int] = mapped_column(index=True)
    recording: Mapped[int]
    confidence: Mapped[float | None] = mapped_column(Double)  # of its best link in the group


class IndexStamp(Base):
    """The token of an index file that was made from this database."""

    __tablename__ = "index_stamps"

    token: Mapped[bytes] = mapped_column(primary_key=True)
    model_id: Mapped[int] = mapped_column(ForeignKey("models.id"))


class PendingScan(Base):
    """A long recording's pooled CQT, on its way to a worker that may be on another machine."""

    __tablename__ = "pending_scans"

    job_id: Mapped[str] = mapped_column(primary_key=True)
    columns: Mapped[bytes]


class State(Base):
    """A single row. Every writer updates it first, which makes writers take turns."""

    __tablename__ = "state"

    id: Mapped[int] = mapped_column(primary_key=True)
    revision: Mapped[int] = mapped_column(BigInteger)
    track_count: Mapped[int]
    active_model_id: Mapped[int | None] = mapped_column(ForeignKey("models.id"))
