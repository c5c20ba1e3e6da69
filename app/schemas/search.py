"""Answers to queries."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field

from app.schemas.base import Body, ModelName, Ratio, Seconds, Warnings, told
from app.schemas.tracks import Track
from indexer.search import queries
from indexer.search.comparison import Comparison
from model.matching import verdict as matching
from model.signals import passage


class Alignment(Body):
    query_start_seconds: Seconds = told("Where the shared passage starts in the query.", 2.3)
    query_end_seconds: Seconds = told("Where it ends in the query.", 30.1)
    track_start_seconds: Seconds = told("Where it starts in the track.", 64.0)
    track_end_seconds: Seconds = told("Where it ends in the track.", 94.6)
    key_shift_semitones: int = told(
        "Positive if the query is higher. From -5 to 6 for a version.", -2
    )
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
    passages: list[Alignment] = Field(description="Every shared passage, in the query's order.")
    query_share: Ratio | None = told("How much of the query they cover, from 0 to 1.", 0.89)
    track_share: Ratio | None = told("How much of the track they cover.", 0.15)
    matched_by: list[str] = told(
        "Why it is a match: `recording`; or `music`, `words` or both.", ["music"]
    )


def _alignment(found: passage.Alignment, with_path: bool) -> dict[str, Any]:
    return vars(found) | {"path": found.points().tolist() if with_path else None}


def _fields(verdict: matching.Verdict, with_path: bool) -> dict[str, Any]:
    return vars(verdict) | {
        "alignment": verdict.alignment and _alignment(verdict.alignment, with_path),
        "passages": [_alignment(found, with_path) for found in verdict.passages],
    }


class Candidate(Verdict):
    track: Track = Field(description="The track in the catalogue.")

    @classmethod
    def all_of(cls, candidates: list[queries.Candidate], with_path: bool) -> list[Self]:
        return [
            cls(track=Track.model_validate(found.track), **_fields(found.verdict, with_path))
            for found in candidates
        ]


class Recording(Body):
    duration_seconds: Seconds = told("The length of the sound that was decoded.", 31.2)
    warnings: Warnings


Query = Annotated[Recording, Field(description="What was asked about.")]


class Asked(Recording):
    track_id: int | None = told("The track that has this very audio, if there is one.", 17)


class Identification(Body):
    model: ModelName
    query: Asked = Field(description="What was asked about.")
    matched: bool = told("Whether any candidate is a match.", True)
    match_count: int = told("How many tracks match, also beyond `limit`.", 1)
    candidates: list[Candidate] = Field(description="The best first.")

    @classmethod
    def of(cls, answer: queries.Answer, with_path: bool = False) -> Self:
        return cls(
            model=answer.model,
            query=Asked.model_validate(answer),
            match_count=answer.match_count,
            matched=any(candidate.verdict.is_match for candidate in answer.candidates),
            candidates=Candidate.all_of(answer.candidates, with_path),
        )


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
