"""Discogs-VINet (Araz, Serrà, Serra, Mitsufuji and Bogdanov, 2024): one vector per track."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from model.arrays import Floats
from model.networks.vinet_int8 import in_int8
from model.runtime.batching import end_to_end, in_batches, round_up
from model.runtime.device import has_int8, mixed_precision
from model.units import HOPS_PER_COLUMN

# Output channels as a multiple of the width, pitch extent, and dilation in time.
CONVOLUTIONS = [(1, 12, 1), (2, 13, 2), (2, 13, 1), (2, 3, 2), (4, 3, 1), (4, 3, 2)]
CONVOLUTIONS += [(8, 3, 1), (8, 3, 2), (16, 3, 1), (16, 3, 2)]
POOLED_AFTER = {2, 4, 6, 8}
# A track that starts at a multiple of this many time steps is pooled as it would be alone.
STRIDE_STEPS = 2 ** len(POOLED_AFTER)
# cuDNN plans its kernels anew for each shape, so a batch is filled up to a multiple of this.
BATCH_STEPS = 2048
# A narrower network takes little time in float32, and is not worth the rounding of int8.
LEAST_INT8_WIDTH = 16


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
        return self._vectors(cqt, self.layers)

    @torch.inference_mode()
    def embed(self, cqts: Sequence[Floats], exact: bool = False) -> Tensor:
        """Whole tracks of any lengths to unit vectors (tracks, 1, dimensions).

        A track's vector does not depend on the others. A GPU computes in float16. A CPU computes
        in int8 if it has instructions for that, or, if not or if `exact`, in float32.
        """
        device = self.out.weight.device
        if device.type == "cpu":
            rounds = has_int8() and self.settings["width"] >= LEAST_INT8_WIDTH and not exact
            layers = partial(in_int8, self.layers) if rounds else self.layers
            return torch.cat([self._vectors(torch.from_numpy(cqt)[None], layers) for cqt in cqts])
        batches = in_batches(cqts, lambda cqt: max(len(cqt), self.context_columns), device)
        with mixed_precision(device):
            return torch.cat([self.embed_joined(batch) for batch in batches])

    def embed_joined(self, cqts: Sequence[Floats]) -> Tensor:
        """The same in one pass over the tracks, laid end to end: no padding to the longest."""
        joined, owners = self._joined(cqts)
        pooled = self._pooled(joined[None]) * (owners > 0)
        loudest = _strongest(pooled.amax(1).T, owners, len(cqts))[owners, 0]
        image = _as_image(pooled / (loudest + 1e-6))
        owners = owners.float()[None, None]
        for layer in self.layers:
            if isinstance(layer, nn.Conv2d):  # an output that sees two tracks belongs to neither
                reach = layer.dilation[1] * (layer.kernel_size[1] - 1)
                owners = owners[..., reach:] * (owners[..., reach:] == owners[..., :-reach])
            elif isinstance(layer, nn.MaxPool2d):  # after a ReLU, 0 is as good as its padding
                image, owners = image.masked_fill_(owners == 0, 0), layer(owners)
            image = layer(image)
        strongest = _strongest(image[0].amax(1).T.float(), owners[0, 0].long(), len(cqts))
        return self._projected(strongest[1:])

    def network_input(self, cqt: Tensor) -> Tensor:
        """Padded, pooled further and scaled as the authors do: (batch, 84, time)."""
        pooled = self._pooled(pad(cqt, (0, 0, 0, max(self.context_columns - cqt.shape[1], 0))))
        return pooled / (pooled.amax((1, 2), keepdim=True) + 1e-6)

    def _vectors(self, cqt: Tensor, layers: Callable[[Tensor], Tensor]) -> Tensor:
        return self._projected(layers(_as_image(self.network_input(cqt))).flatten(2).max(2).values)

    def _pooled(self, cqt: Tensor) -> Tensor:
        return cqt.unfold(1, self.pooled_columns, self.pooled_columns).mean(3).mT

    def _projected(self, strongest: Tensor) -> Tensor:
        return normalize(self.out(strongest).float(), dim=1)[:, None]

    def _joined(self, cqts: Sequence[Floats]) -> tuple[Tensor, Tensor]:
        """All columns, and for each time step the number of its track from 1, or 0 for none."""
        lengths = np.array([max(len(cqt), self.context_columns) for cqt in cqts])
        steps = lengths // self.pooled_columns
        slots = round_up(steps + 1, STRIDE_STEPS)  # one more, for the columns that are left over
        owners = np.zeros(round_up(slots.sum(), BATCH_STEPS), np.int64)
        starts, device = slots.cumsum() - slots, self.out.weight.device
        for number, (start, count) in enumerate(zip(starts, steps, strict=True), 1):
            owners[start : start + count] = number
        columns = starts * self.pooled_columns, len(owners) * self.pooled_columns
        return end_to_end(cqts, *columns, device), torch.from_numpy(owners).to(device)


def _as_image(spectra: Tensor) -> Tensor:
    return spectra[:, None].contiguous(memory_format=torch.channels_last)


def _strongest(values: Tensor, owners: Tensor, tracks: int) -> Tensor:
    """For (steps, channels) that are not negative, each owner's maxima: (1 + tracks, channels)."""
    maxima = values.new_zeros(1 + tracks, values.shape[1])
    return maxima.scatter_reduce_(0, owners[:, None].expand_as(values), values, "amax")
