"""The tracks that are worth aligning with a query, scored exactly by their embeddings."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import numpy as np

from model.arrays import Floats, Ints, unit_rows
from model.signals.base import Neighbours, Proposal
from model.signals.music.settings import MatchSettings
from model.signals.music.similarity import Embeddings, similarities

PRODUCTS_PER_STEP = 1 << 24  # bounds the memory for a long query among long tracks


@dataclass
class Shortlist:
    """For one query."""

    query: Floats  # (segments, dimensions)
    settings: MatchSettings
    similarity: dict[int, float] = field(default_factory=dict)  # of every track that was scored
    embeddings: dict[int, Floats] = field(default_factory=dict)

    def score(self, embeddings: dict[int, Floats]) -> None:
        self.embeddings |= embeddings
        tracks, ours = list(embeddings), Embeddings.of([self.query])
        longest = max(map(len, embeddings.values()), default=1)
        step = max(PRODUCTS_PER_STEP // (len(self.query) * longest), 1)
        for first in range(0, len(tracks), step):
            some = tracks[first : first + step]
            scores = similarities(ours, Embeddings.of([embeddings[track] for track in some]))
            self.similarity.update(zip(some, scores[0].tolist(), strict=True))

    def propose(
        self,
        nearest: Callable[[Floats, int], Neighbours],
        read: Callable[[Collection[int]], dict[int, Floats]],
        count: int,
        size: int,
    ) -> dict[int, Proposal]:
        """`count` different recordings, and up to as many copies of them, of `size` tracks.

        The search widens until it has got past all copies and deleted tracks.
        """
        settings = self.settings
        listed = min(settings.oversampling * count, count + settings.most_spares) + 1
        while True:
            wanted = settings.neighbours_per_track * listed
            found = nearest(self.query, wanted)
            tracks = _by_votes(found)
            self.score(read([t for t in tracks[:listed].tolist() if t not in self.similarity]))
            proposals, recordings = self._different(count)
            is_all = found.products.shape[1] < wanted or np.isinf(found.products[:, -1]).all()
            is_all &= len(tracks) <= listed
            has_left_out = ((found.tracks < 0) & np.isfinite(found.products)).any()
            is_all |= len(self.similarity) + has_left_out >= size
            if recordings == count or is_all or listed >= settings.most_listed:
                return proposals
            listed *= 2

    def _different(self, count: int) -> tuple[dict[int, Proposal], int]:
        proposals: dict[int, Proposal] = {}
        originals: list[int] = []
        tracks = sorted(self.similarity, key=lambda track: (-self.similarity[track], track))
        centres = np.zeros((count, self.query.shape[1]), np.float32)
        for track in tracks:
            centre = unit_rows(self.embeddings[track].sum(0))
            (alike,) = (
                centres[: len(originals)] @ centre > self.settings.copy_similarity
            ).nonzero()
            rank = next((int(n) for n in alike if self._are_copies(track, originals[n])), None)
            if rank is None:
                if len(originals) == count:
                    break
                proposals[track] = Proposal(self.similarity[track], len(originals))
                centres[len(originals)] = centre
                originals.append(track)
            elif len(proposals) - len(originals) < count:
                proposals[track] = Proposal(self.similarity[track], rank, is_copy=True)
        return proposals, len(originals)

    def _are_copies(self, first: int, second: int) -> bool:
        sides = (Embeddings.of([unit_rows(self.embeddings[track])]) for track in (first, second))
        return similarities(*sides).item() > self.settings.copy_similarity


def _by_votes(neighbours: Neighbours) -> Ints:
    """Each query vector votes once for a track, by how far it beats the last neighbour."""
    products, found = neighbours.products, neighbours.tracks >= 0
    last = np.where(np.isinf(products), np.inf, products).min(1, keepdims=True, initial=np.inf)
    margins = (products - last)[found]
    tracks, track = np.unique(neighbours.tracks[found], return_inverse=True)
    _, best = np.unique(found.nonzero()[0] * len(tracks) + track, return_index=True)
    return tracks[np.argsort(-np.bincount(track[best], margins[best]), kind="stable")]
