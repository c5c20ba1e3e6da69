"""Scans of long recordings."""

from sqlalchemy.orm import Mapped, mapped_column

from indexer.storage.tables.base import Base


class PendingScan(Base):
    """A long recording's features, on their way to a worker that may be on another machine."""

    __tablename__ = "pending_scans"

    job_id: Mapped[str] = mapped_column(primary_key=True)
    features: Mapped[bytes]  # as `bundle` writes them
