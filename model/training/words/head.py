"""The parts of a `Projection` while it is being trained."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import conv1d

from model.signals.words.network import STEPS_PER_FRAME, running_mean
from model.signals.words.settings import FrameSettings

OWN_STEPS = (0, 0, 0.5, 0.5, 0, 0)  # the taps that give the mean of a frame's own two steps


class Head(NamedTuple):
    places: Tensor  # the encoder's mean output at each place in a chunk: (width, steps)
    reduce: Tensor  # (channels, width)
    taps: Tensor  # (dimensions, channels, 6)


def moving(steps: Tensor, places: Tensor) -> Tensor:
    """What changes in the encoder's output (chunks, steps, width), as (chunks, width, steps)."""
    placeless = steps.float().mT - places
    return placeless - running_mean(placeless, FrameSettings.settled_steps)


def frames_of(reduced: Tensor, taps: Tensor) -> Tensor:
    return conv1d(reduced, taps, stride=STEPS_PER_FRAME, padding=2)


def principal(vectors: Tensor) -> tuple[Tensor, Tensor]:
    """Of (chunks, dimensions, time): the variances, largest first, and their axes as rows."""
    rows = vectors.mT.flatten(0, 1)
    variances, axes = torch.linalg.eigh(rows.T @ rows / len(rows))
    return variances.flip(0).clamp(min=1e-9), axes.T.flip(0)
