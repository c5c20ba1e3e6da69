"""Convert a model file of an earlier format. Nothing else knows of those formats."""

from typing import Any

import safetensors.torch
import torch

from model import checkpoints

# Format 1 was calibrated without these terms.
NOT_IN_FORMAT_1 = dict.fromkeys(
    "melody_weight diction_weight key_cost length_cost runner_up_slope usual_doubt"  # noqa: SIM905
    " repeat_weight evening".split(),
    0.0,
)
CHANCE = ("chance", "shorter_exponent", "longer_exponent", "background_exponent")


def upgrade(weights: bytes) -> bytes:
    """The same model in today's format, which gives the same features and confidences.

    What formats 1 and 2 left to the code is still what the music signal's settings default to.
    If such a default changes, its old value must be named here.
    """
    old = checkpoints.describe(weights)
    if old["format"] == checkpoints.FORMAT:
        return weights
    try:
        tensors = safetensors.torch.load(weights)
        none = torch.zeros(0, old["embedder"]["dimensions"], dtype=torch.int8)
        tensors["hubs"] = tensors.pop("commonplaces", none)
        numbers = NOT_IN_FORMAT_1 | old["calibration"]
        description = old | {
            "signals": {"music": _music(old, numbers), "peaks": {}},
            "calibration": _calibration(numbers),
        }
        renamed = {f"music.analyser.{name}": tensor for name, tensor in tensors.items()}
        return checkpoints.dump(checkpoints.assemble(description, renamed))
    except checkpoints.DAMAGE as error:
        raise checkpoints.CheckpointError("the model file is damaged or cut off") from error


def _music(old: dict[str, Any], numbers: dict[str, float]) -> dict[str, Any]:
    matching = {name: numbers[name] for name in CHANCE} | {
        "lead_key_cost": numbers["key_cost"],
        "lead_length_cost": numbers["length_cost"],
        "lead_similarity_weight": numbers["embedding_weight"],
    }
    return {name: old[name] for name in ("encoder", "architecture", "embedder")} | {
        "frames": {name: numbers[name] for name in ("repeat_weight", "evening")},
        "alignment": {},
        "matching": matching,
    }


def _calibration(numbers: dict[str, float]) -> dict[str, Any]:
    """The old formats weighed evidence in units of the fit, and had one slope for them all."""
    slope = numbers["slope"]
    weights = {
        "music.fit": slope,
        "music.melody": slope * numbers["melody_weight"],
        "music.envelope": slope * numbers["diction_weight"],
        "music.key_distance": -slope * numbers["key_cost"],
        "music.length": -slope * numbers["length_cost"],
    }
    return {
        "stages": {"music": {"bias": numbers["offset"], "weights": weights}},
        "prior": {
            "hubness_weight": numbers["runner_up_slope"],
            "usual_hubness": numbers["usual_doubt"],
            "smallest_catalogue": 50,
            "brevity_cost": 0.0,
        },
        "ranking": {"music.similarity": slope * numbers["embedding_weight"]},
        "match_confidence": numbers["match_confidence"],
        "lowest_log_odds": numbers["offset"],
        "half_score": 2 * slope,
        "same_recording_lead": 5 * slope,
    }
