"""A model as one safetensors file, with every number that its features and scores depend on."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from model import units
from model.errors import SamesongError
from model.matching.calibration import Calibration
from model.recogniser import Recogniser
from model.signals.registry import SIGNALS

BUNDLED_WEIGHTS = Path(__file__).parent / "weights" / "bundled.safetensors"
FORMAT = 3
# The grids of time and pitch are the same for all models. One that states others is refused.
GRID = {
    "sample_rate": units.SAMPLE_RATE,
    "hop_samples": units.HOP_SAMPLES,
    "hops_per_column": units.HOPS_PER_COLUMN,
    "bins": units.BINS,
    "lowest_pitch": units.LOWEST_PITCH,
}
DAMAGE = (safetensors.SafetensorError, RuntimeError, KeyError, TypeError)


class CheckpointError(SamesongError):
    """A file is not a model that this release can use."""


def dump(recogniser: Recogniser) -> bytes:
    description = {
        "format": FORMAT,
        "features": GRID,
        "signals": {signal.name: signal.config() for signal in recogniser.signals},
        "calibration": asdict(recogniser.calibration),
        "trained_works": sorted(recogniser.trained_works),
    }
    tensors = {name: value.cpu().contiguous() for name, value in recogniser.state_dict().items()}
    return safetensors.torch.save(tensors, {"samesong": json.dumps(description)})


def load(weights: bytes, device: torch.device | str = "cpu") -> Recogniser:
    description = describe(weights)
    try:
        return assemble(description, safetensors.torch.load(weights)).to(device)
    except DAMAGE as error:
        raise CheckpointError("the model file is damaged or cut off") from error


def load_bundled(device: torch.device | str = "cpu") -> Recogniser:
    return load(BUNDLED_WEIGHTS.read_bytes(), device)


def describe(weights: bytes) -> dict[str, Any]:
    """safetensors reads a header's metadata only from a path, and ours may be in a database."""
    header = weights[8 : 8 + int.from_bytes(weights[:8], "little")]
    try:
        description = json.loads(json.loads(header)["__metadata__"]["samesong"])
        if description["format"] > FORMAT:
            raise CheckpointError("this model was written by a newer release of samesong")
        if description["features"] != GRID:
            raise CheckpointError(f"this model needs other features: {description['features']}")
    except (ValueError, KeyError, TypeError) as error:
        raise CheckpointError("not a samesong model") from error
    return description


def assemble(description: dict[str, Any], tensors: dict[str, Tensor]) -> Recogniser:
    known = {signal.name: signal for signal in SIGNALS}
    if unknown := description["signals"].keys() - known:
        raise CheckpointError(f"this model needs the signal {min(unknown)!r}, which is unknown")
    signals = [
        known[name].restore(config, _under(f"{name}.", tensors))
        for name, config in description["signals"].items()
    ]
    calibration = Calibration.restore(description["calibration"])
    return Recogniser(signals, calibration, description["trained_works"])


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}
