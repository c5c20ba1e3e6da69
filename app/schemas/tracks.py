"""Tracks."""

from pydantic import Field

from app.schemas.base import Body, Seconds, Total, Warnings, told
from indexer.storage.metadata import FIELDS

# A track's columns in every CSV file. Programs rely on their order.
TRACK_COLUMNS = [
    *("external_id", "title", "artist", "album", "year", "isrc", "work_id"),
    *("filename", "duration_seconds"),
]
WORK_COLUMNS = ["work_title", "iswc", "writers"]


class Track(Body):
    id: int = told("Never used for another track.", 17)
    external_id: str | None = told(*FIELDS["external_id"])
    title: str | None = told(*FIELDS["title"])
    artist: str | None = told(*FIELDS["artist"])
    album: str | None = told(*FIELDS["album"])
    year: int | None = told(*FIELDS["year"])
    isrc: str | None = told(*FIELDS["isrc"])
    work_id: str | None = told(*FIELDS["work_id"])
    filename: str = told("The file's base name.", "01.flac")
    duration_seconds: Seconds = told("The length of its sound.", 201.4)
    work_title: str | None = told(*FIELDS["work_title"], default=None)
    iswc: str | None = told(*FIELDS["iswc"], default=None)
    writers: str | None = told(*FIELDS["writers"], default=None)
    codec: str | None = told("How its sound is coded. Null if not known.", "flac", default=None)
    bit_rate: int | None = told("In bits a second. Null if not known.", 880_000, default=None)
    fields: dict[str, str] = told(*FIELDS["fields"], default={})


class AddedTrack(Track):
    warnings: Warnings


class TrackPage(Body):
    items: list[Track] = Field(description="By id.")
    total: Total
