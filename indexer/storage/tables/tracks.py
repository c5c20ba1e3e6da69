"""The recordings of the catalogue."""

from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from indexer.storage.tables.base import IDS_NEVER_REUSED, Base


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
