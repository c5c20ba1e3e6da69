"""Gather tracks into batches that suit the device."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import torch

# A CPU is fastest while a batch fits its cache. A GPU wants about 60 songs at once.
BATCH_COLUMNS = {"cpu": 2_000, "cuda": 120_000}

T = TypeVar("T")


def in_batches(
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
