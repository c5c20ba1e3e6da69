"""Layers on tensors of shape (batch, time, pitch, channels) that commute with transposition.

Each is written as one matrix product, which CPUs run several times faster than a convolution
with so few channels.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad, rms_norm


class PitchClassConv(nn.Module):
    """A convolution around the circle of twelve pitch classes."""

    def __init__(self, channels_in: int, channels_out: int) -> None:
        super().__init__()
        self.mix = nn.Linear(12 * channels_in, channels_out)

    def forward(self, x: Tensor) -> Tensor:
        # Every rotation of the weights is a window on two copies of them, laid end to end.
        weights = self.mix.weight.repeat(1, 2).unfold(1, self.mix.in_features, x.shape[-1])
        rolled = weights.transpose(0, 1)[1:].flip(0).flatten(0, 1)
        mixed = linear(x.flatten(-2), rolled, self.mix.bias.repeat(12))
        return mixed.unflatten(-1, (12, -1))


class TimeConv(nn.Module):
    """A convolution over time. The output has `time // stride` steps."""

    def __init__(self, channels_in: int, channels_out: int, width: int, stride: int = 1) -> None:
        super().__init__()
        self.mix = nn.Linear(width * channels_in, channels_out)
        self.width, self.stride = width, stride

    def forward(self, x: Tensor) -> Tensor:
        end = x.shape[1] // self.stride * self.stride
        margin = (self.width - self.stride) // 2
        x = pad(x, (0, 0, 0, 0, margin, margin))
        taps = [x[:, tap : tap + end : self.stride] for tap in range(self.width)]
        return self.mix(torch.cat(taps, dim=-1))


class Block(nn.Module):
    """A residual step that looks around in time, then across all pitch classes."""

    def __init__(self, channels: int, inner: int, width: int) -> None:
        super().__init__()
        self.across_time = TimeConv(channels, inner, width)
        self.across_pitch = PitchClassConv(inner, inner)
        self.back = nn.Linear(inner, channels)

    def forward(self, x: Tensor) -> Tensor:
        inner = self.across_time(normalise(x))
        return x + self.back((inner + self.across_pitch(inner.relu())).relu_())


def normalise(x: Tensor) -> Tensor:
    """Give each time step a root mean square of 1."""
    return rms_norm(x, x.shape[-2:], eps=1e-4)
