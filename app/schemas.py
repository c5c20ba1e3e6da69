"""The bodies of the HTTP API, which are also what the commands print as JSON."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from indexer.search.comparison import Comparison
from indexer.search.queries import Answer
from indexer.storage.metadata import FIELDS
from indexer.storage.tables import Model
from model.matching import matcher as matching


def told(description: str, example: object, **options: Any) -> Any:
    return Field(description=description, examples=[example], **options)


Seconds = Annotated[float, AfterValidator(lambda value: round(value, 2))]
Ratio = Annotated[float, AfterValidator(lambda value: round(value, 3))]
ModelName = Annotated[str, told("The model's name.", "bundled-1a2b3c4d")]
Warnings = Annotated[list[str], told("Damage that was passed over while decoding.", [])]
Total = Annotated[int, told("How many there are on all pages.", 4120)]


class Body(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Error(Body):
    detail: str = told("The cause, in one line.", "a.mp3: the file is empty")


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


class AddedTrack(Track):
    warnings: Warnings


class TrackPage(Body):
    items: list[Track] = Field(description="By id.")
    total: Total


class Alignment(Body):
    query_start_seconds: Seconds = told("Where the shared passage starts in the query.", 2.3)
    query_end_seconds: Seconds = told("Where it ends in the query.", 30.1)
    track_start_seconds: Seconds = told("Where it starts in the track.", 64.0)
    track_end_seconds: Seconds = told("Where it ends in the track.", 94.6)
    key_shift_semitones: int = told("From -5 to 6; positive if the query is higher.", -2)
    tempo_ratio: Ratio = told("Above 1 if the query is faster.", 1.1)
    path: list[tuple[Seconds, Seconds]] | None = told(
        "Only with `?path=true`: moments that correspond, as seconds of the query and the track.",
        [[2.3, 64.0], [4.2, 66.1], [30.1, 94.6]],
        default=None,
        exclude_if=lambda path: path is None,
    )


class Verdict(Body):
    score: float = told("Orders the candidates of one answer; higher is better.", 0.68)
    confidence: float | None = told(
        "The probability that this is a version of the query. Null if not aligned.", 0.99
    )
    is_match: bool = told("Whether the confidence is high enough to rely on.", True)
    relation: Literal["same_recording", "version"] | None = told("Null if no match.", "version")
    alignment: Alignment | None = Field(description="The best shared passage. Null if not aligned.")


def _fields(verdict: matching.Verdict, with_path: bool) -> dict[str, Any]:
    fields = asdict(verdict)
    if found := verdict.alignment:
        fields["alignment"]["path"] = found.points().tolist() if with_path else None
    return fields


class Candidate(Verdict):
    track: Track = Field(description="The track in the catalogue.")

    @classmethod
    def all_of(cls, answer: Answer, with_path: bool) -> list[Self]:
        return [
            cls(track=Track.model_validate(found.track), **_fields(found.verdict, with_path))
            for found in answer.candidates
        ]


class Recording(Body):
    duration_seconds: Seconds = told("The length of the sound that was decoded.", 31.2)
    warnings: Warnings


Query = Annotated[Recording, Field(description="What was asked about.")]


class Identification(Body):
    model: ModelName
    query: Query
    matched: bool = told("Whether any candidate is a match.", True)
    candidates: list[Candidate] = Field(description="The best first.")

    @classmethod
    def of(cls, answer: Answer, with_path: bool = False) -> Self:
        return cls(
            model=answer.model,
            query=Recording.model_validate(answer),
            matched=any(candidate.verdict.is_match for candidate in answer.candidates),
            candidates=Candidate.all_of(answer, with_path),
        )


class Timeline(Body):
    model: ModelName
    query: Query
    matches: list[Candidate] = Field(description="In time order, without overlaps.")

    @classmethod
    def of(cls, answer: Answer, with_path: bool = False) -> Self:
        query = Recording.model_validate(answer)
        return cls(model=answer.model, query=query, matches=Candidate.all_of(answer, with_path))


class PairVerdict(Verdict):
    model: ModelName
    query: Recording = Field(description="The first recording.")
    track: Recording = Field(description="The second recording.")

    @classmethod
    def of(cls, comparison: Comparison, with_path: bool = False) -> Self:
        return cls(
            model=comparison.model,
            query=Recording.model_validate(comparison.query),
            track=Recording.model_validate(comparison.track),
            **_fields(comparison.verdict, with_path),
        )


class Label(Body):
    same_work: bool = told("Whether the two tracks are versions of one work.", True)


class LabelledTrack(Label):
    track: Track = Field(description="The other track.")


class LabelList(Body):
    items: list[LabelledTrack] = Field(description="By the other track's id.")


class Member(Body):
    track: Track = Field(description="A track of the group.")
    duplicate_of: int | None = told("The id of an earlier track of the same recording.", 17)
    confidence: float | None = told("Of its best match in the group; null if only a label.", 0.99)


class Group(Body):
    group: int = told("The lowest track id that the group had when it was made.", 17)
    members: list[Member] = Field(description="By id.")


class GroupPage(Body):
    items: list[Group] = Field(description="By number.")
    total: Total


class Health(Body):
    status: Literal["ok"] = told("Anything else is a 503.", "ok")
    model: ModelName
    tracks: int = told("How many the catalogue holds.", 4120)


class ModelSummary(Body):
    name: ModelName
    architecture: str = told("`segments` or `vinet`.", "segments")
    created_at: datetime = told("When it was added.", "2027-01-02T12:00:00Z")
    active: bool = told("Whether it answers the queries.", True)

    @classmethod
    def of(cls, model: Model, active: bool) -> Self:
        return cls(
            name=model.name,
            architecture=model.architecture,
            created_at=model.created_at.replace(tzinfo=model.created_at.tzinfo or UTC),
            active=active,
        )


class ModelList(Body):
    items: list[ModelSummary] = Field(description="The oldest first.")


class Progress(Body):
    stage: str = told("What is being done.", "training")
    done: int = told("Steps of this stage that are done.", 12)
    total: int = told("Steps of this stage in all.", 40)


class Epoch(Body):
    epoch: int = told("From 1.", 1)
    loss: float = told("The mean triplet loss.", 0.21)
    map: float | None = told("Mean average precision on the validation works.", 0.82)


class Task(Body):
    id: str = told("For polling.", "0b9c1a52-6f0e-4c57-9d5e-3f1d2c7a8e44")
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"] = told(
        "The last three are final.", "running"
    )
    progress: Progress | None = Field(description="Null until it has begun.")
    error: str | None = told("Why it failed.", "training diverged: try a lower learning rate")


class Job(Task):
    kind: str = told("`retrain`, `activate`, `groups` or `scan`.", "retrain")
    created_at: datetime = told("When it was submitted.", "2027-01-02T12:00:00Z")
    request: dict[str, Any] = told("What was asked for.", {"epochs": 2})
    epochs: list[Epoch] = Field(description="Of retraining, so far.")
    result: dict[str, Any] | None = told(
        "After retraining: `model`, `promoted`, `map`, `previous_model`, `previous_map`, and how"
        " many `works` and `tracks` were used. After grouping: `tracks`, `groups`, `duplicates`.",
        {"tracks": 4120, "groups": 310, "duplicates": 42},
    )


class JobList(Body):
    items: list[Job] = Field(description="The newest first.")


class Scan(Task):
    model: str | None = told(
        "The model's name, once it has succeeded.", "bundled-1a2b3c4d", default=None
    )
    query: Recording | None = Field(None, description="What was scanned, once it has succeeded.")
    matches: list[Candidate] | None = Field(None, description="Then too: in time order.")
