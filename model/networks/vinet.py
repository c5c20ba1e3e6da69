"""Discogs-VINet (Araz, Serrà, Serra, Mitsufuji and Bogdanov, 2024): one vector per track."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from model.units import HOPS_PER_COLUMN

# Output channels as a multiple of the width, pitch extent, and dilation in time.
CONVOLUTIONS = [(1, 12, 1), (2, 13, 2), (2, 13, 1), (2, 3, 2), (4, 3, 1), (4, 3, 2)]
CONVOLUTIONS += [(8, 3, 1), (8, 3, 2), (16, 3, 1), (16, 3, 2)]
POOLED_AFTER = {2, 4, 6, 8}


class VINet(nn.Module):
    def __init__(
        self,
        width: int = 40,
        dimensions: int = 512,
        context_hops: int = 7600,
        pooled_hops: int = 20,
    ) -> None:
        super().__init__()
        self.settings = {
            "width": width,
            "dimensions": dimensions,
            "context_hops": context_hops,
            "pooled_hops": pooled_hops,
        }
        self.dimensions = dimensions
        self.context_columns = context_hops // HOPS_PER_COLUMN
        self.pooled_columns = pooled_hops // HOPS_PER_COLUMN
        self.layers = nn.Sequential()
        channels = 1
        for number, (multiple, pitches, dilation) in enumerate(CONVOLUTIONS, 1):
            padding = (6 if number == 1 else 0, 0)
            convolution = nn.Conv2d(
                channels, multiple * width, (pitches, 3), 1, padding, (1, dilation), bias=False
            )
            channels = multiple * width
            self.layers.extend([convolution, nn.BatchNorm2d(channels), nn.ReLU(inplace=True)])
            if number in POOLED_AFTER:
                self.layers.append(nn.MaxPool2d((1, 2), padding=(0, 1)))
        self.out = nn.Linear(channels, dimensions, bias=False)

    def forward(self, cqt: Tensor) -> Tensor:
        """Pooled CQTs (batch, columns, 84) to unit vectors (batch, 1, dimensions)."""
        image = self.network_input(cqt)[:, None].contiguous(memory_format=torch.channels_last)
        strongest = self.layers(image).flatten(2).max(2).values
        return normalize(self.out(strongest).float(), dim=1)[:, None]

    def network_input(self, cqt: Tensor) -> Tensor:
        """Padded, pooled further and scaled as the authors do: (batch, 84, time)."""
        cqt = pad(cqt, (0, 0, 0, max(self.context_columns - cqt.shape[1], 0)))
        pooled = cqt.unfold(1, self.pooled_columns, self.pooled_columns).mean(3).mT
        return pooled / (pooled.amax((1, 2), keepdim=True) + 1e-6)
