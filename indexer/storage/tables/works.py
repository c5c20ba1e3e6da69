"""What is known of which tracks are one work."""

from datetime import datetime

from sqlalchemy import DateTime, Double, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from indexer.storage.tables.base import Base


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
    """Where the last grouping put a track. Tracks that share a number belong together."""

    __tablename__ = "memberships"

    track_id: Mapped[int] = mapped_column(
        ForeignKey("tracks.id", ondelete="CASCADE"), primary_key=True
    )
    group: Mapped[int] = mapped_column(index=True)
    recording: Mapped[int]
    confidence: Mapped[float | None] = mapped_column(Double)  # of its best link in the group
    audio_digest: Mapped[str] = mapped_column(server_default="")  # the row is void for other audio


class Grouping(Base):
    """At most one row: when the last grouping was made, and of what."""

    __tablename__ = "groupings"

    id: Mapped[int] = mapped_column(primary_key=True)
    made_at: Mapped[datetime] = mapped_column(DateTime(timezone=True))
    basis: Mapped[str | None]  # stands for the tracks and the model; null once a label has changed
