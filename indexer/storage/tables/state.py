"""The catalogue as a whole."""

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from indexer.storage.tables.base import Base


class State(Base):
    """A single row. Every writer updates it first, which makes writers take turns."""

    __tablename__ = "state"

    id: Mapped[int] = mapped_column(primary_key=True)
    revision: Mapped[int] = mapped_column(BigInteger)
    track_count: Mapped[int]
    active_model_id: Mapped[int | None] = mapped_column(ForeignKey("models.id"))
