"""The bodies of the HTTP API, which are also what the commands print as JSON."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from indexer.comparison import Comparison
from indexer.search import Answer
from indexer.tables import Model

Seconds = Annotated[float, AfterValidator(lambda value: round(value, 2))]
Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class Body(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Error(Body):
    detail: str = Field(description="The cause, in one line.")


class Track(Body):
    id: int
    external_id: str | None
    title: str | None
    artist: str | None
    album: str | None
    year: int | None
    isrc: str | None
    work_id: str | None
    filename: str = Field(description="The file's base name.")
    duration_seconds: Seconds


class TrackPage(Body):
    items: list[Track]
    total: int = Field(description="How many tracks there are on all pages.")


class Alignment(Body):
    query_start_seconds: Seconds
    query_end_seconds: Seconds
    track_start_seconds: Seconds
    track_end_seconds: Seconds
    key_shift_semitones: int = Field(description="From -5 to 6; positive if the query is higher.")
    tempo_ratio: Annotated[float, AfterValidator(lambda value: round(value, 3))] = Field(
        description="Above 1 if the query is faster."
    )


class Verdict(Body):
    score: float = Field(description="Orders the candidates of one answer; higher is better.")
    confidence: float | None = Field(
        description="The probability that this is a version of the query. Null if not aligned."
    )
    is_match: bool
    relation: Literal["same_recording", "version"] | None = Field(description="Null if no match.")
    alignment: Alignment | None


class Candidate(Verdict):
    track: Track

    @classmethod
    def all_of(cls, answer: Answer) -> list[Self]:
        return [
            cls(track=Track.model_validate(candidate.track), **asdict(candidate.verdict))
            for candidate in answer.candidates
        ]


class Recording(Body):
    duration_seconds: Seconds
    warnings: list[str] = Field(description="Damage that was passed over while decoding.")


class Identification(Body):
    model: str
    query: Recording
    matched: bool = Field(description="Whether any candidate is a match.")
    candidates: list[Candidate]

    @classmethod
    def of(cls, answer: Answer) -> Self:
        return cls(
            model=answer.model,
            query=Recording.model_validate(answer),
            matched=any(candidate.verdict.is_match for candidate in answer.candidates),
            candidates=Candidate.all_of(answer),
        )


class Timeline(Body):
    model: str
    query: Recording
    matches: list[Candidate] = Field(description="In time order, without overlaps.")

    @classmethod
    def of(cls, answer: Answer) -> Self:
        query = Recording.model_validate(answer)
        return cls(model=answer.model, query=query, matches=Candidate.all_of(answer))


class PairVerdict(Verdict):
    """The first recording is the query, and the second the track."""

    model: str
    query: Recording
    track: Recording

    @classmethod
    def of(cls, comparison: Comparison) -> Self:
        return cls(
            model=comparison.model,
            query=Recording.model_validate(comparison.query),
            track=Recording.model_validate(comparison.track),
            **asdict(comparison.verdict),
        )


class Health(Body):
    status: Literal["ok"]
    model: str
    tracks: int


class ModelSummary(Body):
    name: str
    architecture: str = Field(description="`segments` or `vinet`.")
    created_at: datetime
    active: bool

    @classmethod
    def of(cls, model: Model, active: bool) -> Self:
        return cls(
            name=model.name,
            architecture=model.architecture,
            created_at=model.created_at.replace(tzinfo=model.created_at.tzinfo or UTC),
            active=active,
        )


class ModelList(Body):
    items: list[ModelSummary]


class Progress(Body):
    stage: str
    done: int
    total: int


class Epoch(Body):
    epoch: int
    loss: float
    map: float | None = Field(description="On the validation works.")


class Job(Body):
    id: str
    kind: str = Field(description="`retrain`, `activate` or `scan`.")
    status: Status
    created_at: datetime
    request: dict[str, Any]
    progress: Progress | None
    epochs: list[Epoch]
    result: dict[str, Any] | None = Field(
        description="After retraining: `model`, `promoted`, `map`, `previous_model`,"
        " `previous_map`, and how many `works` and `tracks` were used."
    )
    error: str | None


class JobList(Body):
    items: list[Job]


class Scan(Body):
    """The last three fields are those of a timeline, and null until the scan has succeeded."""

    id: str
    status: Status
    progress: Progress | None
    error: str | None
    model: str | None = None
    query: Recording | None = None
    matches: list[Candidate] | None = None
