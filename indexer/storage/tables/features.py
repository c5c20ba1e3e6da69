"""Models, and what they compute of the tracks."""

from datetime import datetime

from sqlalchemy import BigInteger, DateTime, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from indexer.storage.tables.base import IDS_NEVER_REUSED, Base


class Model(Base):
    __tablename__ = "models"
    __table_args__ = IDS_NEVER_REUSED

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    architecture: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(DateTime(timezone=True))
    digest: Mapped[str]
    weights: Mapped[bytes] = mapped_column(deferred=True)


class Feature(Base):
    """One kind of one track's features. Rows never change, and their ids rise in commit order."""

    __tablename__ = "features"
    __table_args__ = (
        UniqueConstraint("track_id", "kind"),
        Index("ix_features_kind", "kind", "id"),
        IDS_NEVER_REUSED,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    track_id: Mapped[int] = mapped_column(ForeignKey("tracks.id", ondelete="CASCADE"))
    kind: Mapped[str]
    checksum: Mapped[int] = mapped_column(BigInteger)  # CRC-32, started from the track's id
    data: Mapped[bytes]


class IndexStamp(Base):
    """The token of an index file that was made from this database."""

    __tablename__ = "index_stamps"

    token: Mapped[bytes] = mapped_column(primary_key=True)
    kind: Mapped[str]
