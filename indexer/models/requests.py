"""What a user may ask of training, through the admin route or the command."""

from dataclasses import replace
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from model.training.recipes import PRESETS, Preset, Recipe


class Retraining(BaseModel):
    """Whatever is left out comes from the preset."""

    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"epochs": 2}]})

    preset: Preset = Field(
        "finetune",
        description="`finetune` goes on from the active model. `vinet` trains a new"
        " Discogs-VINet by the paper's recipe.",
    )
    dataset: str | None = Field(
        None,
        min_length=1,
        description="A folder or list under SAMESONG_DATASETS_DIR; by default, the catalogue.",
    )
    epochs: int | None = Field(
        None, ge=1, le=1000, description="Passes over the labelled versions."
    )
    works_per_batch: int | None = Field(None, ge=2, le=512, description="Works in a batch.")
    versions_per_work: int | None = Field(None, ge=2, le=16, description="Versions of each in it.")
    margin: float | None = Field(None, gt=0, le=2, description="Of the triplet loss.")
    learning_rate: float | None = Field(None, gt=0, le=1, description="At its peak.")
    warm_up_epochs: int | None = Field(None, ge=0, le=1000, description="Before that peak.")
    width: int | None = Field(None, ge=1, le=128, description="Of a new VINet; the paper's is 40.")
    seed: int | None = Field(None, ge=0, lt=2**32, description="Of all that is random.")

    @model_validator(mode="after")
    def _width_needs_vinet(self) -> Self:
        if self.width and self.preset != "vinet":
            raise ValueError("width applies only to the vinet preset")
        return self

    def recipe(self) -> Recipe:
        changes = self.model_dump(exclude={"preset", "dataset"}, exclude_none=True)
        return replace(PRESETS[self.preset], **changes)


def retrained_name(job_id: str) -> str:
    """Of the model that a job trains."""
    return f"retrained-{job_id[:8]}"
