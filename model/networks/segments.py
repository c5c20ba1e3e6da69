"""The bundled embedder: a vector for each segment of 26 seconds, the same in any key and tempo."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from model.arrays import Ints
from model.networks.layers import Block, PitchClassConv, TimeConv, normalise

FRAMES_PER_STEP = 4


class SegmentEmbedder(nn.Module):
    def __init__(
        self,
        depth: int = 6,
        channels: int = 96,
        dimensions: int = 256,
        segment_steps: int = 14,
        hop_steps: int = 3,
    ) -> None:
        super().__init__()
        self.settings = {
            "depth": depth,
            "channels": channels,
            "dimensions": dimensions,
            "segment_steps": segment_steps,
            "hop_steps": hop_steps,
        }
        self.dimensions, self.segment_steps, self.hop_steps = dimensions, segment_steps, hop_steps
        self.layers = nn.Sequential(
            PitchClassConv(depth, channels // 2),
            nn.ReLU(),
            TimeConv(channels // 2, channels // 2, 4, stride=2),
            Block(channels // 2, channels // 3, 3),
            TimeConv(channels // 2, channels, 4, stride=2),
            Block(channels, channels // 2, 3),
        )
        self.patterns = nn.Linear(channels, 6 * channels)
        self.centre = nn.BatchNorm1d(12 * channels, affine=False)
        self.out = nn.Linear(12 * channels, dimensions, bias=False)

    def forward(self, frames: Tensor) -> Tensor:
        """Frames (batch, time, 12, depth) to unit vectors (batch, segments, dimensions)."""
        return self.embed(self.summarise(self.cut(self.motifs(frames))))

    def motifs(self, frames: Tensor) -> Tensor:
        """How strongly each learned pattern is present, in whatever key: (batch, steps, n)."""
        return _highest(self.patterns(normalise(self.layers(8 * frames))), 2)

    def cut(self, steps: Tensor) -> Tensor:
        """(batch, steps, ...) as overlapping segments that reach both ends."""
        return steps[:, self.places(steps.shape[1])]

    def places(self, steps: int) -> Ints:
        """Which of a track's steps each segment has: (segments, steps)."""
        length = min(self.segment_steps, steps)
        last = steps - length
        starts = torch.linspace(0, last, 1 + round(last / self.hop_steps)).numpy()
        return starts.round().astype(int)[:, None] + np.arange(length)

    def summarise(self, motifs: Tensor) -> Tensor:
        return torch.cat([_highest(motifs, -2), motifs.mean(-2)], dim=-1)

    def embed(self, summaries: Tensor) -> Tensor:
        centred = self.centre(summaries.flatten(0, -2)).view_as(summaries)
        return normalize(self.out(centred).float(), dim=-1)


def _highest(values: Tensor, axis: int) -> Tensor:
    """Noting the places takes several times as long, and only a gradient gains by it."""
    return values.max(axis).values if values.requires_grad else values.amax(axis)
