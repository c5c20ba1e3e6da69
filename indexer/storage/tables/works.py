"""What is known of which tracks are one work."""

from sqlalchemy import Double, ForeignKey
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
    """Where the last grouping put a track. Both numbers are the lowest track id among its like."""

    __tablename__ = "memberships"

    track_id: Mapped[int] = mapped_column(
        ForeignKey("tracks.id", ondelete="CASCADE"), primary_key=True
    )
    group: Mapped[int] = mapped_column(index=True)
    recording: Mapped[int]
    confidence: Mapped[float | None] = mapped_column(Double)  # of its best link in the group
