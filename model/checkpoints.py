"""A model as one safetensors file, with everything that rebuilds it."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from model import units
from model.errors import SamesongError
from model.matching.verdict import Calibration
from model.networks.frames import FrameEncoder
from model.networks.segments import SegmentEmbedder
from model.networks.vinet import VINet
from model.recogniser import Embedder, Recogniser

BUNDLED_WEIGHTS = Path(__file__).parent / "weights" / "bundled.safetensors"
ARCHITECTURES: dict[str, type[Embedder]] = {"segments": SegmentEmbedder, "vinet": VINet}
FORMAT = 2
# Format 1 has no commonplaces, and its other constants were fitted without these terms.
FORMAT_1_CALIBRATION = {
    "melody_weight": 0.0,
    "diction_weight": 0.0,
    "key_cost": 0.0,
    "length_cost": 0.0,
    "runner_up_slope": 0.0,
    "repeat_weight": 0.0,
    "evening": 0.0,
}
FEATURES = {
    "sample_rate": units.SAMPLE_RATE,
    "hop_samples": units.HOP_SAMPLES,
    "hops_per_column": units.HOPS_PER_COLUMN,
    "bins": units.BINS,
    "lowest_pitch": units.LOWEST_PITCH,
}


class CheckpointError(SamesongError):
    """A file is not a model that this release can use."""


def architecture(recogniser: Recogniser) -> str:
    return next(name for name, kind in ARCHITECTURES.items() if type(recogniser.embedder) is kind)


def dump(recogniser: Recogniser) -> bytes:
    description = {
        "format": FORMAT,
        "features": FEATURES,
        "encoder": recogniser.encoder.settings,
        "architecture": architecture(recogniser),
        "embedder": recogniser.embedder.settings,
        "calibration": asdict(recogniser.calibration),
        "trained_works": sorted(recogniser.trained_works),
    }
    tensors = {name: value.cpu().contiguous() for name, value in recogniser.state_dict().items()}
    return safetensors.torch.save(tensors, {"samesong": json.dumps(description)})


def load(weights: bytes, device: torch.device | str = "cpu") -> Recogniser:
    description = _description(weights)
    if description["format"] > FORMAT:
        raise CheckpointError("this model was written by a newer release of samesong")
    if description["features"] != FEATURES:
        raise CheckpointError(f"this model needs other features: {description['features']}")
    try:
        tensors = safetensors.torch.load(weights)
        recogniser = Recogniser(
            FrameEncoder(**description["encoder"]),
            ARCHITECTURES[description["architecture"]](**description["embedder"]),
            tensors["background"],
            Calibration(**FORMAT_1_CALIBRATION | description["calibration"]),
            tensors.get("commonplaces"),
        )
        recogniser.load_state_dict(tensors | {"commonplaces": recogniser.commonplaces})
        recogniser.trained_works = frozenset(description["trained_works"])
    except (safetensors.SafetensorError, RuntimeError, KeyError, TypeError) as error:
        raise CheckpointError("the model file is damaged or cut off") from error
    return recogniser.to(device)


def load_bundled(device: torch.device | str = "cpu") -> Recogniser:
    return load(BUNDLED_WEIGHTS.read_bytes(), device)


def _description(weights: bytes) -> dict[str, Any]:
    """safetensors reads a header's metadata only from a path, and ours may be in a database."""
    header = weights[8 : 8 + int.from_bytes(weights[:8], "little")]
    try:
        return json.loads(json.loads(header)["__metadata__"]["samesong"])
    except (ValueError, KeyError, TypeError) as error:
        raise CheckpointError("not a samesong model") from error
