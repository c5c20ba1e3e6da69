"""The queue of doubtful finds, and a reviewer's decisions on any find."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import select
from sqlalchemy.orm import Session

from indexer.errors import ConflictError, NotFoundError
from indexer.scans.finds import VERDICT, reset, span_of, sum_up
from indexer.scans.passages import moved_edges
from indexer.scans.records import count_of, get_scan
from indexer.storage.found_tracks import found_track_of, shown_track
from indexer.storage.metadata import Text
from indexer.storage.tables.scans import Find, Origin, Scan
from indexer.storage.tables.tracks import Track
from indexer.storage.tracks import LARGEST_ID, get_track
from indexer.storage.works import get_work
from model.errors import SamesongError
from model.matching.verdict import Relation, Verdict
from model.signals.passage import Alignment

Status = Literal["sure", "doubtful", "confirmed", "rejected"]
END_SLACK_SECONDS = 1  # a player's idea of the length differs a little from ours


class Decision(BaseModel):
    """What is left out stays as it was found."""

    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        json_schema_extra={"examples": [{"status": "confirmed", "work_id": "W-17"}]},
    )

    status: Literal["confirmed", "rejected"] = Field(description="Whether the find counts.")
    track_id: int | None = Field(None, description="The track that is really played.")
    work_id: Text = Field(None, description="The work that it counts for, if not the track's.")
    relation: Relation | None = Field(None, description="By default `version` for another track.")
    start_seconds: float | None = Field(None, ge=0, description="In the scanned recording.")
    end_seconds: float | None = Field(None, ge=0, description="In the scanned recording.")

    @model_validator(mode="after")
    def _rejection_is_bare(self) -> Self:
        if self.status == "rejected" and len(self.model_dump(exclude_none=True)) > 1:
            raise ValueError("a rejected find takes no corrections")
        return self


class NewFind(BaseModel):
    """A play that the search has missed."""

    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        json_schema_extra={"examples": [{"track_id": 17, "start_seconds": 60, "end_seconds": 95}]},
    )

    track_id: int = Field(description="The track that is played.")
    start_seconds: float = Field(ge=0, description="In the scanned recording.")
    end_seconds: float = Field(ge=0, description="In the scanned recording.")
    relation: Relation = Field("version", description="How it is played.")


def list_finds(
    session: Session, status: Status, scan_id: str | None, limit: int | None, offset: int
) -> tuple[Sequence[Find], int]:
    """In the order in which they were found."""
    ids = select(Find.id).filter_by(status=status)
    if scan_id is not None:
        ids = ids.filter_by(scan_id=get_scan(session, scan_id).id)
    elif status == "sure":  # the only kind that a scan has which is not kept
        ids = ids.where(Find.scan_id.not_in(select(Scan.id).filter_by(kept=False)))
    page = ids.order_by(Find.id).limit(limit).offset(offset)
    finds = select(Find).where(Find.id.in_(page))
    return session.scalars(finds.order_by(Find.id)).all(), count_of(session, ids)


def get_find(session: Session, find_id: int) -> Find:
    find = session.get(Find, find_id) if 0 < find_id <= LARGEST_ID else None
    if not find or not find.scan.kept:  # or counting upwards would show other readers' scans
        raise NotFoundError(f"there is no find {find_id}")
    return find


def decide(session: Session, find_id: int, decision: Decision | None) -> Find:
    """It replaces the decision before it. None makes the find what it was when it was found."""
    find = get_find(session, find_id)
    reset(find)
    if decision:
        _move_edges(find, decision)
        _correct(session, find, decision)
        find.status, find.counts = decision.status, decision.status == "confirmed"
        find.origin.decision = decision.model_dump(exclude_none=True)
    sum_up(session, find.scan)
    session.refresh(find, ["work"])
    return find


def add_find(session: Session, scan_id: str, play: NewFind) -> Find:
    """It is confirmed. Without that decision it would be a doubtful find that does not count."""
    scan, track = get_scan(session, scan_id), get_track(session, play.track_id)
    if not (scan.kept and scan.checked_at):
        raise ConflictError("a find can be added only to a kept scan that has a timeline")
    found = _unaligned(play.start_seconds, min(play.end_seconds, scan.duration_seconds), track)
    verdict = VERDICT.dump_python(Verdict(0, alignment=found, passages=(found,)), mode="json")
    find = Find(
        scan=scan, origin=Origin(found_track=found_track_of(session, track), verdict=verdict)
    )
    reset(find)
    session.add(find)
    session.flush()
    return decide(session, find.id, Decision(status="confirmed", **dict(play)))


def shown_verdict(find: Find) -> Verdict:
    """The verdict that it was found with, and what a reviewer has changed."""
    verdict = VERDICT.validate_python(find.origin.verdict)
    track, span = shown_track(find.found_track), (find.start_seconds, find.end_seconds)
    lengths = find.scan.duration_seconds, track.duration_seconds
    if find.found_track is not find.origin.found_track:
        verdict = verdict.with_passages([_unaligned(*span, track)], *lengths)
    elif verdict.alignment and span_of(verdict) != span:
        moved = moved_edges(verdict.alignment, *span, track.duration_seconds)
        verdict = verdict.with_passages([moved], *lengths)
    relation: Relation = "same_recording" if find.relation == "same_recording" else "version"
    return replace(verdict, is_match=find.counts, relation=relation if find.counts else None)


def _move_edges(find: Find, decision: Decision) -> None:
    start = find.start_seconds if decision.start_seconds is None else decision.start_seconds
    end = find.end_seconds if decision.end_seconds is None else decision.end_seconds
    length = find.scan.duration_seconds
    if (decision.end_seconds or 0) > length + END_SLACK_SECONDS:
        raise SamesongError(f"the recording ends at {length:.1f} s, before {end:g} s")
    if decision.end_seconds:
        end = min(end, length)
    find.start_seconds, find.end_seconds = round(start, 2), round(end, 2)
    if find.start_seconds >= find.end_seconds:
        raise SamesongError(f"a find must start before it ends, not from {start:g} to {end:g} s")


def _correct(session: Session, find: Find, decision: Decision) -> None:
    if decision.track_id not in (None, find.found_track.track_id):
        find.found_track = found_track_of(session, get_track(session, decision.track_id or 0))
        find.relation = "version"
    if decision.work_id:
        find.work_id = get_work(session, decision.work_id).id
    find.relation = decision.relation or find.relation


def _unaligned(start: float, end: float, track: Track) -> Alignment:
    """Nothing is known of where it lies in the track."""
    return Alignment(start, end, 0, min(end - start, track.duration_seconds), 0, 1)
