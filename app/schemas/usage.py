"""The usage report."""

from pydantic import Field

from app.schemas.base import Body, Seconds, Total, told
from app.schemas.scans import Day, Deleted, End, FindStatus, ScanId, ScanName, Start
from model.matching.verdict import Relation


class WorkUse(Body):
    period: str = told("A day, month, quarter or year; else `since/until`, or `all`.", "2027-01")
    work_id: str | None = told("Null for a track without a work.", "W-17")
    title: str | None = told("The work's, or else that of one of its tracks.", "First Light")
    iswc: str | None = told("The work's ISWC.", "T-034.524.680-1")
    writers: str | None = told("Who wrote it.", "A. Writer")
    plays: int = told("In all.", 3)
    seconds: Seconds = told("In all. No second counts twice.", 412.5)
    recording_plays: int = told("Those of a recording in the catalogue.", 2)
    recording_seconds: Seconds = told("Their length.", 380.0)
    version_plays: int = told("Those of another version.", 1)
    version_seconds: Seconds = told("Their length.", 32.5)
    track_id: int | None = told("Only for a track without a work.", None)
    fields: dict[str, str] | None = told("The work's free fields.", {"publisher": "North"})


class Usage(Body):
    items: list[WorkUse] = Field(description="By period, and then the most seconds first.")
    total: Total
    plays: int = told("Of all works.", 5210)
    seconds: Seconds = told("Of all works.", 912_400.5)
    scans: int = told("How many scans the report rests on.", 744)
    unknown_seconds: Seconds = told("Of music that matched nothing.", 8100.0)
    doubtful: int = told("Finds in the period that wait for a reviewer.", 12)


class Stretch(Body):
    date: Day
    scan_id: ScanId
    scan_name: ScanName
    start_seconds: Start
    end_seconds: End
    seconds: Seconds = told("What it adds to the report.", 17.5)


class Play(Stretch):
    find_id: int = told("For a decision on it.", 812)
    plays: int = told("0 if most of it lies within another play of its work, or else 1.", 1)
    work_id: str | None = told("The work that it counts for.", "W-17")
    relation: Relation = told("How the track was played.", "same_recording")
    status: FindStatus
    track_id: int = told("The track that was found.", 17)
    title: str | None = told("The track's.", "First Light")
    artist: str | None = told("The track's.", "Studio band")
    isrc: str | None = told("The track's.", "ZZXXX9900001")
    external_id: str | None = told("The track's.", "000123")
    deleted: Deleted
    fields: dict[str, str] | None = told("The track's free fields.", {"label": "North"})


class PlayPage(Body):
    items: list[Play] = Field(description="By date, scan and time.")
    total: Total


class StretchPage(Body):
    items: list[Stretch] = Field(description="By date, scan and time.")
    total: Total
