"""The recordings of the catalogue, and the works that they are of."""

from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from indexer.storage.tables.base import IDS_NEVER_REUSED, Base


class Work(Base):
    __tablename__ = "works"

    id: Mapped[str] = mapped_column(primary_key=True)
    title: Mapped[str | None]
    iswc: Mapped[str | None]  # as it was written
    bare_iswc: Mapped[str | None] = mapped_column(index=True)  # null unless it is well formed
    writers: Mapped[str | None]
    fields: Mapped[dict[str, Any]] = mapped_column(server_default="{}")
    search_text: Mapped[str]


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
    work_id: Mapped[str | None] = mapped_column(ForeignKey("works.id"), index=True)
    filename: Mapped[str]
    duration_seconds: Mapped[float]
    codec: Mapped[str | None]
    bit_rate: Mapped[int | None]  # bits a second
    audio_digest: Mapped[str] = mapped_column(index=True)
    # As last read from the file. A field that differs from its tag was set by the user.
    tags: Mapped[dict[str, Any]]
    fields: Mapped[dict[str, Any]] = mapped_column(default=dict, server_default="{}")
    # What was said of its work while it had none, such as a composer's name.
    credits: Mapped[dict[str, Any]] = mapped_column(default=dict, server_default="{}")
    search_text: Mapped[str]

    work: Mapped[Work | None] = relationship(lazy="joined")

    @property
    def work_title(self) -> str | None:
        return self.work.title if self.work else self.credits.get("work_title")

    @property
    def iswc(self) -> str | None:
        return self.work.iswc if self.work else self.credits.get("iswc")

    @property
    def writers(self) -> str | None:
        return self.work.writers if self.work else self.credits.get("writers")
