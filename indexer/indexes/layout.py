"""Which FAISS index suits a catalogue's size, and what goes into it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import faiss
import numpy as np
import torch

from model.arrays import Floats
from model.signals.base import Signal

# Exact search takes about 25 ms for a whole song among this many segments: 1,500 tracks.
MOST_EXACT_SEGMENTS = 60_000
# The lists quadruple each time the catalogue grows sixteenfold, so rebuilds are rare.
FEWEST_LISTS, SEGMENTS_FOR_FEWEST_LISTS = 256, 1_000_000
TRAINING_VECTORS_PER_LIST = 40
# A search reads this many codes at most, which bounds its time in a catalogue of any size.
CODES_PER_SEARCH, CODES_PER_VECTOR = 5_000_000, 1_200_000


@dataclass(frozen=True, order=True)
class Layout:
    lists: int  # of an inverted file with 4 bits for every two dimensions; 0 for exact search

    @classmethod
    def for_segments(cls, segments: float) -> Layout:
        if segments <= MOST_EXACT_SEGMENTS:
            return cls(0)
        lists, room = FEWEST_LISTS, SEGMENTS_FOR_FEWEST_LISTS
        while segments > room:
            lists, room = 4 * lists, 16 * room
        return cls(lists)

    @property
    def training_vectors(self) -> int:
        return self.lists * TRAINING_VECTORS_PER_LIST

    def empty_index(self, dimensions: int, sample: list[Floats], gpu: int | None) -> Any:
        if not self.lists:
            return faiss.IndexIDMap(faiss.IndexFlatIP(dimensions))
        parts = dimensions if dimensions % 2 else dimensions // 2
        recipe = f"IVF{self.lists},PQ{parts}x4fs"
        index = faiss.index_factory(dimensions, recipe, faiss.METRIC_INNER_PRODUCT)
        index.cp.spherical, index.cp.niter = True, 6
        clustering = to_gpu(faiss.IndexFlatIP(dimensions), gpu)
        index.clustering_index = clustering  # FAISS borrows it, and does not keep it alive
        index.train(np.concatenate(sample))
        index.clustering_index = None
        return index

    def entries(self, signal: Signal[Any], vectors: Floats) -> Floats:
        """What stands for one recording's vectors in the index."""
        return signal.thinned(vectors) if self.lists else vectors

    def search_parameters(self, vector_count: int, code_count: int) -> Any:
        if not self.lists:
            return None
        share = min(CODES_PER_SEARCH / vector_count, CODES_PER_VECTOR) / max(code_count, 1)
        return faiss.SearchParametersIVF(nprobe=min(max(round(share * self.lists), 1), self.lists))


@contextmanager
def faiss_threads(count: int) -> Iterator[None]:
    """For this thread, and only for a while: torch may share the setting."""
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(count)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)


def gpu_of(device: torch.device) -> int | None:
    """The number of the GPU on which FAISS can work, if any."""
    return (device.index or 0) if device.type == "cuda" and faiss.get_num_gpus() else None


def to_gpu(index: Any, gpu: int | None) -> Any:
    return None if gpu is None else faiss.index_cpu_to_gpus_list(index, gpus=[gpu])
