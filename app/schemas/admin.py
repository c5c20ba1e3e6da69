"""Health, models and jobs."""

from datetime import UTC, datetime
from typing import Any, Literal, Self

from pydantic import Field

from app.schemas.base import Body, ModelName, Seconds, told
from indexer.storage.tables.features import Model


class Health(Body):
    status: Literal["ok"] = told("Anything else is a 503.", "ok")
    model: ModelName
    tracks: int = told("How many the catalogue holds.", 4120)


class ModelSummary(Body):
    name: ModelName
    architecture: str = told("`segments` or `vinet`.", "segments")
    created_at: datetime = told("When it was added.", "2027-01-02T12:00:00Z")
    active: bool = told("Whether it answers the queries.", True)
    refusal: str | None = told(
        "Why retraining did not put it live. Null for all others.", "its retraining was cancelled"
    )

    @classmethod
    def of(cls, model: Model, active: bool, refusal: str | None) -> Self:
        return cls(
            name=model.name,
            architecture=model.architecture,
            created_at=model.created_at.replace(tzinfo=model.created_at.tzinfo or UTC),
            active=active,
            refusal=refusal,
        )


class ModelList(Body):
    items: list[ModelSummary] = Field(description="The oldest first.")


class Estimate(Body):
    device: str = told("`cpu` or `cuda`.", "cpu")
    memory_bytes: int = told("Roughly the most that training will hold.", 5_500_000_000)
    seconds: Seconds = told("Roughly how long its epochs will take.", 5400.0)
    works: dict[str, int] = told(
        "How the works will be split.", {"training": 130, "validation": 30, "test": 40}
    )
    refusal: str | None = told(
        "Why the new model cannot go live by itself, if that is known already.",
        "3 test works are too few to show a gain; 20 are needed",
    )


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
    kind: str = told("`retrain`, `activate`, `groups`, `scan` or `recheck`.", "retrain")
    created_at: datetime = told("When it was submitted.", "2027-01-02T12:00:00Z")
    request: dict[str, Any] = told("What was asked for.", {"epochs": 2})
    epochs: list[Epoch] = Field(description="Of retraining, so far.")
    result: dict[str, Any] | None = told(
        "After retraining: `model`, `promoted`, `refusal` (why not), `map`, `previous_model`,"
        " `previous_map`, and how many `works` and `tracks` were used. After grouping: `tracks`,"
        " `groups`, `duplicates`.",
        {"tracks": 4120, "groups": 310, "duplicates": 42},
    )


class JobList(Body):
    items: list[Job] = Field(description="The newest first.")
