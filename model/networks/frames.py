"""The frame encoder: what melody and harmony are doing, whoever plays them."""

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool1d, linear, pad

from model.networks.layers import Block, TimeConv, normalise
from model.units import BINS

NOTE_OCTAVES = 5  # notes are looked for from C1 to B5; the bins above hold their harmonics
NOTES = 12 * NOTE_OCTAVES
BINS_BELOW, BINS_ABOVE = 25, 40  # how far around a note its evidence is gathered
LEVEL_COLUMNS = 25  # loudness is judged over three seconds, so a clip and its track agree
SILENCE = 1e-7


class FrameEncoder(nn.Module):
    """Pooled CQT (batch, columns, 84) to frames (batch, columns // 4, 12, depth).

    Transposing the input rolls the axis of twelve. A frame's length is below 1, and near 0
    where the network hears nothing to go by.
    """

    def __init__(
        self, note_channels: int = 24, channels: int = 48, depth: int = 6, has_melody: bool = False
    ) -> None:
        super().__init__()
        self.settings = {
            "note_channels": note_channels,
            "channels": channels,
            "depth": depth,
            "has_melody": has_melody,
        }
        self.depth = depth
        self.notes = _NoteDetector(3, note_channels)
        self.follow = nn.Conv2d(note_channels, 16, 3, padding=1)
        self.fold = nn.Linear(16 * NOTE_OCTAVES, channels)
        self.fine = Block(channels, 24, 3)
        self.halve = TimeConv(channels, channels, 2, stride=2)
        self.coarse = nn.Sequential(Block(channels, 32, 3), Block(channels, 32, 3))
        self.out = nn.Linear(channels, depth)
        self.sung = nn.Linear(channels, 1) if has_melody else None

    def forward(self, cqt: Tensor) -> Tensor:
        return self.describe(self.listen(cqt))

    def listen(self, cqt: Tensor) -> Tensor:
        """Pitch class features at twice the frame rate: (batch, columns // 2, 12, channels)."""
        notes = self.notes(_contrasts(cqt)).relu_()
        followed = self.follow(notes.permute(0, 3, 1, 2)).relu_().permute(0, 2, 3, 1)
        octaves = followed.unflatten(2, (NOTE_OCTAVES, 12)).transpose(2, 3).flatten(3)
        return self.fine(self.fold(octaves))

    def describe(self, heard: Tensor) -> Tensor:
        frames = self.out(normalise(self.coarse(self.halve(heard)))).float()
        return frames * (frames.square().sum((2, 3), keepdim=True) + 4).rsqrt()

    def with_melody(self, cqt: Tensor) -> Tensor:
        """The frames, and as one more channel the chance that each pitch class is being sung."""
        heard = self.listen(cqt)
        frames = self.describe(heard)
        if self.sung is None:
            return pad(frames, (0, 1))
        sung_or_rest = pad(self.sung(normalise(heard)).float(), (0, 0, 0, 1)).softmax(2)
        return torch.cat([frames, sung_or_rest[:, :, :12].unfold(1, 2, 2).mean(-1)], dim=-1)


class _NoteDetector(nn.Module):
    """A tall convolution along pitch, as a product with a banded matrix."""

    def __init__(self, planes: int, channels: int) -> None:
        super().__init__()
        self.planes = planes
        self.template = nn.Linear(planes * (BINS_BELOW + BINS_ABOVE), channels, bias=False)
        self.bias = nn.Parameter(torch.zeros(NOTES * channels))

    def forward(self, x: Tensor) -> Tensor:
        templates = self.template.weight.unflatten(1, (self.planes, -1))
        room = NOTES - 1 - BINS_BELOW, BINS - BINS_ABOVE
        banded = pad(templates, room).unfold(2, BINS, 1).flip(2).permute(2, 0, 1, 3)
        return linear(x, banded.reshape(-1, x.shape[-1]), self.bias).unflatten(-1, (NOTES, -1))


def _contrasts(cqt: Tensor) -> Tensor:
    """For each two columns: how each bin stands out in either, and their compressed spectrum."""
    cqt = cqt[:, : cqt.shape[1] // 2 * 2].float()
    loudness = cqt.mean(2)
    loudness = (loudness + _smooth(loudness[:, None], LEVEL_COLUMNS)[:, 0]) / 2 + SILENCE
    levels = (cqt / loudness[..., None] + 0.01).sqrt()
    around = _smooth(levels, 9)
    contrast = 3 * (levels - around) / (around + 0.2)
    spectrum = levels[:, ::2] + levels[:, 1::2] - 1.6
    return torch.cat([contrast[:, ::2], contrast[:, 1::2], spectrum], dim=2)


def _smooth(x: Tensor, width: int) -> Tensor:
    margin = width // 2
    return avg_pool1d(pad(x, (margin, margin), mode="replicate"), width, 1)
