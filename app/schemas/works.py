"""Works."""

from collections.abc import Iterable
from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from app.schemas.base import Body, Total, told
from app.schemas.tracks import Track
from indexer.storage.metadata import FIELDS, Name, Text, WorkMetadata
from indexer.storage.tables import tracks as tables
from indexer.works.editing import WorkSummary


class Work(Body):
    id: str = told("What its tracks have as `work_id`.", "W-17")
    title: str | None = told(*FIELDS["work_title"])
    iswc: str | None = told(*FIELDS["iswc"])
    writers: str | None = told(*FIELDS["writers"])
    fields: dict[str, str] = told(*FIELDS["fields"])
    track_count: int = told("How many tracks it has.", 3)
    track_title: str | None = told("The title of its first track.", "First Light (live)")


class WorkWithTracks(Work):
    tracks: list[Track] = Field(description="By id.")

    @classmethod
    def of(cls, work: WorkSummary, tracks: Iterable[tables.Track]) -> Self:
        return cls.model_validate(vars(work) | {"tracks": tracks})


class WorkPage(Body):
    items: list[Work] = Field(description="By id.")
    total: Total


class NewWork(WorkMetadata):
    id: Text = told("By default its ISWC without punctuation, or a new id.", "W-17", default=None)


class OtherWork(BaseModel):
    model_config = ConfigDict(extra="forbid")

    work_id: Name = told("The work that goes.", "W-18")
