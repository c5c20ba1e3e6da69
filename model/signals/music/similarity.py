"""How alike whole recordings are, from the embeddings of their segments."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from model.arrays import Floats


@dataclass(frozen=True)
class Embeddings:
    """The embeddings of several recordings, end to end."""

    vectors: Tensor  # (all segments, dimensions)
    counts: Tensor  # segments per recording

    @classmethod
    def of(cls, embeddings: Sequence[Floats]) -> "Embeddings":
        vectors = torch.from_numpy(np.concatenate(embeddings)).float()
        return cls(vectors, torch.tensor([len(segments) for segments in embeddings]))

    @classmethod
    def of_batch(cls, embeddings: Tensor) -> "Embeddings":
        """From a tensor of shape (recordings, segments, dimensions)."""
        counts = torch.full(embeddings.shape[:1], embeddings.shape[1], device=embeddings.device)
        return cls(embeddings.flatten(0, 1), counts)

    def reduce(self, values: Tensor, how: str) -> Tensor:
        """One row per recording, from one row per segment."""
        if len(values) == len(self.counts):
            return values
        return torch.segment_reduce(values.contiguous(), how, lengths=self.counts)


def similarities(queries: Embeddings, tracks: Embeddings) -> Tensor:
    """How well each segment finds a partner in the other recording, on average: (queries, tracks).

    Recordings of like length are looked at from both sides. Otherwise the query's side counts:
    a clip cannot cover its song, and a long query has a partner for any short track by chance.
    With one segment each, this is the inner product.
    """
    products = queries.vectors @ tracks.vectors.T
    from_query = queries.reduce(tracks.reduce(products.T, "max").T, "mean")
    from_track = tracks.reduce(queries.reduce(products, "max").T, "mean").T
    ratio = tracks.counts / queries.counts[:, None]
    return torch.lerp(from_query, from_track, torch.minimum(ratio, 1 / ratio) / 2)
