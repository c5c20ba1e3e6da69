"""Scans, their finds and their gaps."""

import datetime as dt
from typing import Annotated, Any, Self

from pydantic import AfterValidator, ConfigDict, Field

from app.schemas.admin import Task
from app.schemas.base import Body, Seconds, Total, told
from app.schemas.search import Candidate, Recording
from app.schemas.tracks import WORK_COLUMNS, Track
from indexer.scans import records, review
from indexer.scans.finds import Doubt, doubt_about, work_of
from indexer.search import queries
from indexer.storage.found_tracks import shown_track
from indexer.storage.metadata import Text
from indexer.storage.tables import scans as tables
from model.matching.gaps import Content

# SQLite forgets that a time is in UTC.
Moment = Annotated[dt.datetime, AfterValidator(lambda at: at.replace(tzinfo=at.tzinfo or dt.UTC))]
ScanId = Annotated[str, told("The scan's id.", "0b9c1a52-6f0e-4c57-9d5e-3f1d2c7a8e44")]
ScanName = Annotated[str, told("The scan's name; by default its file's.", "Morning show.mp3")]
Day = Annotated[dt.date, told("The programme's date.", "2027-01-02")]
Start = Annotated[Seconds, told("Where it starts in the scanned recording.", 184.2)]
End = Annotated[Seconds, told("Where it ends.", 201.7)]
FindStatus = Annotated[review.Status, told("A `doubtful` find waits for a reviewer.", "sure")]
Deleted = Annotated[bool, told("Whether the track has left the catalogue since.", False)]


class FoundTrack(Track):
    deleted: Deleted = False


class Find(Candidate):
    id: int = told("For a decision on it.", 812)
    track: FoundTrack = Field(description="As it is now or, if deleted, as it last was.")
    work_id: str | None = told("The work that it counts for.", "W-17")
    work_title: str | None = told("That work's.", "First Light")
    iswc: str | None = told("That work's.", "T-034.524.680-1")
    writers: str | None = told("That work's.", "A. Writer")
    status: FindStatus
    doubt: Doubt | None = told("What is in doubt: the `match`, or only its `edges`.", None)
    decision: review.Decision | None = Field(description="A reviewer's, if there is one.")
    scan_id: ScanId
    scan_name: ScanName
    scan_seconds: Seconds = told("The length of the scanned recording.", 3600.0)
    date: Day

    @classmethod
    def of(cls, find: tables.Find, with_path: bool = False) -> Self:
        found = queries.Candidate(shown_track(find.found_track), review.shown_verdict(find))
        (candidate,) = Candidate.all_of([found], with_path)
        track = FoundTrack(**dict(candidate.track), deleted=find.found_track.track is None)
        own = {name: getattr(find, name) for name in ("id", "status", "scan_id")}
        return cls(
            **dict(candidate) | own | {"track": track},
            **{name: getattr(track, name) for name in WORK_COLUMNS} | _corrected_credits(find),
            work_id=work_of(find),
            doubt=doubt_about(found.verdict) if find.status == "doubtful" else None,
            decision=find.origin.decision,
            scan_name=find.scan.name,
            scan_seconds=find.scan.duration_seconds,
            date=find.scan.date,
        )

    @property
    def span(self) -> tuple[float, float]:
        assert self.alignment, "every find was aligned"
        return self.alignment.query_start_seconds, self.alignment.query_end_seconds


class FindPage(Body):
    items: list[Find] = Field(description="By id.")
    total: Total


class Gap(Body):
    start_seconds: Start
    end_seconds: End
    kind: Content = told("What is heard there.", "speech")

    @property
    def span(self) -> tuple[float, float]:
        return self.start_seconds, self.end_seconds


class ScanSummary(Task):
    name: ScanName
    date: Day
    kept: bool = told("Whether it is listed, reviewed and reported on.", True)
    job_id: str | None = told("Its job, while it waits or runs.", None)
    created_at: Moment = told("When it was submitted.", "2027-01-02T12:00:00Z")
    checked_at: Moment | None = told("When it was last searched.", "2027-01-02T12:00:30Z")
    duration_seconds: Seconds = told("The length of the recording.", 3600.0)
    has_audio: bool = told("Whether it can be listened to.", True)
    match_count: int = told("Finds that count.", 14)
    doubtful_count: int = told("Finds that wait for a reviewer.", 2)

    @classmethod
    def brief(cls, summary: records.Summary) -> Self:
        return cls(**_summary(summary))


class Scan(ScanSummary):
    model: str | None = told("The model's name, once it has a timeline.", "bundled-1a2b3c4d")
    query: Recording | None = Field(None, description="Then too: what was scanned.")
    matches: list[Find] | None = Field(None, description="The plays that count, by their start.")
    gaps: list[Gap] | None = Field(None, description="What the matches leave over.")
    doubtful: list[Find] | None = Field(None, description="Just below the threshold; undecided.")
    rejected: list[Find] | None = Field(None, description="By a reviewer.")

    @classmethod
    def of(cls, record: records.Record, with_path: bool = False) -> Self:
        fields = _summary(record) | {"model": record.scan.model}
        if record.scan.checked_at:
            finds = [Find.of(find, with_path) for find in record.finds]
            fields |= {
                "query": Recording.model_validate(record.scan),
                "matches": [find for find in finds if find.is_match],
                "gaps": list(map(Gap.model_validate, record.gaps)),
                "doubtful": [f for f in finds if not f.is_match and f.status == "doubtful"],
                "rejected": [find for find in finds if find.status == "rejected"],
            }
        return cls(**fields)


class ScanPage(Body):
    items: list[ScanSummary] = Field(description="The latest programme first.")
    total: Total


class ScanChanges(Body):
    model_config = ConfigDict(extra="forbid")

    name: Text = told("Its new name.", "Morning show", default=None)
    date: Day | None = told("The programme's date.", "2027-01-02", default=None)


def _corrected_credits(find: tables.Find) -> dict[str, Any]:
    if not find.work_id:
        return {}
    values = (getattr(find.work, name, None) for name in ("title", "iswc", "writers"))
    return dict(zip(WORK_COLUMNS, values, strict=True))


def _summary(summary: records.Summary) -> dict[str, Any]:
    own = {name: getattr(summary, name) for name in ("match_count", "doubtful_count")}
    own["progress"] = None
    return own | {
        name: getattr(summary.scan, name) for name in ScanSummary.model_fields.keys() - own
    }
