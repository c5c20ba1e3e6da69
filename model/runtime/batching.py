"""Gather tracks into batches that suit the device."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from model.arrays import Floats

# A CPU is fastest while a batch fits its cache. A GPU wants about 60 songs at once.
BATCH_COLUMNS = {"cpu": 2_000, "cuda": 120_000}


def in_batches[T](
    items: Iterable[T], columns: Callable[[T], int], device: torch.device
) -> Iterator[list[T]]:
    enough = BATCH_COLUMNS.get(device.type, BATCH_COLUMNS["cpu"])
    batch: list[T] = []
    size = 0
    for item in items:
        batch.append(item)
        size += columns(item)
        if size >= enough:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def end_to_end(
    tracks: Sequence[Floats], starts: Iterable[int], length: int, device: torch.device
) -> Tensor:
    """One long track with zeros between these, so that none is padded to the longest."""
    joined = torch.zeros(length, *tracks[0].shape[1:], device=device)
    for track, start in zip(tracks, starts, strict=True):
        joined[start : start + len(track)] = torch.from_numpy(track)
    return joined


def round_up(count: np.ndarray, multiple: int) -> np.ndarray:
    return -(-count // multiple) * multiple
