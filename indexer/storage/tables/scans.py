"""Scans of long recordings, what they found, and what is kept to check them again."""

import datetime as dt
from typing import Any

from sqlalchemy import JSON, BigInteger, DateTime, Double, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from indexer.storage.tables.base import IDS_NEVER_REUSED, Base
from indexer.storage.tables.tracks import Track, Work


def _scan_id(**options: Any) -> Mapped[str]:
    return mapped_column(ForeignKey("scans.id", ondelete="CASCADE"), **options)


class Scan(Base):
    __tablename__ = "scans"
    __table_args__ = (Index("ix_scans_kept", "kept", "date", "created_at"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    kept: Mapped[bool]  # otherwise it is in no list, queue or report
    date: Mapped[dt.date]  # of the programme
    name: Mapped[str]
    search_text: Mapped[str]
    created_at: Mapped[dt.datetime] = mapped_column(DateTime(timezone=True))
    status: Mapped[str]  # while it is `queued`, its job knows better
    job_id: Mapped[str | None] = mapped_column(index=True)  # only then
    error: Mapped[str | None]
    audio_digest: Mapped[str | None] = mapped_column(index=True)
    has_audio: Mapped[bool]
    duration_seconds: Mapped[float] = mapped_column(Double)
    warnings: Mapped[list[str]] = mapped_column(JSON)
    # The rest is known once it has a timeline.
    model: Mapped[str | None]
    checked_at: Mapped[dt.datetime | None] = mapped_column(DateTime(timezone=True))
    checked_against: Mapped[str | None]  # changes with the model and the tracks
    # The start, end and kind of each stretch of music, speech or silence, matched or not.
    contents: Mapped[list[Any]] = mapped_column(JSON, deferred=True, default=list)


class ScanFeature(Base):
    """A part of one kind of a scan's features, or of its listening copy."""

    __tablename__ = "scan_features"

    scan_id: Mapped[str] = _scan_id(primary_key=True)
    kind: Mapped[str] = mapped_column(primary_key=True)
    part: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class ScannedFile(Base):
    """A file that need not be decoded again while it stays as it is."""

    __tablename__ = "scanned_files"

    path: Mapped[bytes] = mapped_column(primary_key=True)
    scan_id: Mapped[str] = _scan_id(index=True)
    size: Mapped[int] = mapped_column(BigInteger)
    modified_ns: Mapped[int] = mapped_column(BigInteger)


class FoundTrack(Base):
    """A track that a scan has found. This row outlasts the track."""

    __tablename__ = "found_tracks"

    id: Mapped[int] = mapped_column(primary_key=True)
    track_id: Mapped[int | None] = mapped_column(
        ForeignKey("tracks.id", ondelete="SET NULL"), unique=True
    )
    # What it last was. These count only once it is gone.
    former_id: Mapped[int] = mapped_column(index=True)
    work_id: Mapped[str | None] = mapped_column(index=True)
    columns: Mapped[dict[str, Any]]

    track: Mapped[Track | None] = relationship(lazy="joined")
    work: Mapped[Work | None] = relationship(
        primaryjoin="foreign(FoundTrack.work_id) == Work.id", lazy="joined", viewonly=True
    )


class Find(Base):
    """One play in a scan, as it stands after any decision."""

    __tablename__ = "finds"
    __table_args__ = (Index("ix_finds_status", "status", "id"), IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(primary_key=True)
    scan_id: Mapped[str] = _scan_id(index=True)
    status: Mapped[str]  # sure, doubtful, confirmed or rejected
    counts: Mapped[bool]
    start_seconds: Mapped[float] = mapped_column(Double)
    end_seconds: Mapped[float] = mapped_column(Double)
    relation: Mapped[str]
    found_track_id: Mapped[int] = mapped_column(ForeignKey("found_tracks.id"), index=True)
    work_id: Mapped[str | None] = mapped_column(index=True)  # a reviewer's, over the track's

    scan: Mapped[Scan] = relationship(lazy="selectin")
    found_track: Mapped[FoundTrack] = relationship(lazy="selectin")
    work: Mapped[Work | None] = relationship(
        primaryjoin="foreign(Find.work_id) == Work.id", lazy="selectin", viewonly=True
    )
    origin: Mapped[Origin] = relationship(
        lazy="selectin", cascade="all, delete-orphan", passive_deletes=True
    )


class Origin(Base):
    """What a find's values come from. It lies apart, so that a list reads only short rows."""

    __tablename__ = "origins"

    find_id: Mapped[int] = mapped_column(
        ForeignKey("finds.id", ondelete="CASCADE"), primary_key=True
    )
    found_track_id: Mapped[int] = mapped_column(ForeignKey("found_tracks.id"))
    verdict: Mapped[dict[str, Any]]
    decision: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))

    found_track: Mapped[FoundTrack] = relationship(lazy="selectin")


class ScanGap(Base):
    """A stretch in which no find counts."""

    __tablename__ = "gaps"
    __table_args__ = (Index("ix_gaps_scan_id", "scan_id", "kind", "start_seconds", "end_seconds"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    scan_id: Mapped[str] = _scan_id()
    kind: Mapped[str]
    start_seconds: Mapped[float] = mapped_column(Double)
    end_seconds: Mapped[float] = mapped_column(Double)


class Tally(Base):
    """All that a report reads of a scan. It is written anew whenever the scan's finds change."""

    __tablename__ = "tallies"

    scan_id: Mapped[str] = _scan_id(primary_key=True)
    doubtful: Mapped[int]
    unknown_seconds: Mapped[float] = mapped_column(Double)
    finds: Mapped[bytes]  # those that count, packed


class PendingConversion(Base):
    """A step of an upgrade that a migration cannot take, since it needs the jobs' database."""

    __tablename__ = "pending_conversions"

    name: Mapped[str] = mapped_column(primary_key=True)
