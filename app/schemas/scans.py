"""Scans and their timelines."""

from typing import Self

from pydantic import Field

from app.schemas.admin import Task
from app.schemas.base import Body, ModelName, told
from app.schemas.search import Candidate, Query, Recording
from indexer.scans import results


class Timeline(Body):
    model: ModelName
    query: Query
    matches: list[Candidate] = Field(description="In time order, without overlaps.")

    @classmethod
    def of(cls, answer: results.Timeline, with_path: bool = False) -> Self:
        query = Recording.model_validate(answer)
        return cls(
            model=answer.model, query=query, matches=Candidate.all_of(answer.matches, with_path)
        )


class Scan(Task):
    model: str | None = told(
        "The model's name, once it has succeeded.", "bundled-1a2b3c4d", default=None
    )
    query: Recording | None = Field(None, description="What was scanned, once it has succeeded.")
    matches: list[Candidate] | None = Field(None, description="Then too: in time order.")
