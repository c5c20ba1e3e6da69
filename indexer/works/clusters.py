"""Sets of tracks that grow by joining, and the rule by which links make works of them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from scipy.cluster.hierarchy import DisjointSet


class Clusters:
    def __init__(self) -> None:
        self._sets = DisjointSet()
        self._rivals: dict[int, set[int]] = defaultdict(set)  # by root

    def root(self, track: int) -> int:
        self._sets.add(track)
        return self._sets[track]

    def members(self, track: int) -> set[int]:
        return self._sets.subset(self.root(track))

    def keep_apart(self, first: int, second: int) -> None:
        self._rivals[self.root(first)].add(second)
        self._rivals[self.root(second)].add(first)

    def join(self, first: int, second: int) -> bool:
        """Whether the two are together now."""
        roots = self.root(first), self.root(second)
        if any(self.root(rival) == roots[1] for rival in self._rivals.get(roots[0], ())):
            return False
        if self._sets.merge(*roots):
            rivals = self._rivals.pop(roots[0], set()) | self._rivals.pop(roots[1], set())
            if rivals:
                self._rivals[self.root(first)] = rivals
        return True

    def all(self, also: Iterable[int] = ()) -> list[list[int]]:
        for track in also:
            self.root(track)
        return sorted(sorted(members) for members in self._sets.subsets())


@dataclass(frozen=True)
class Link:
    first: int
    second: int
    score: float
    confidence: float
    is_duplicate: bool = False


def join_works(links: list[Link], works: Clusters) -> Clusters:
    """Join `works` along the links, and return the sets of duplicates.

    Duplicates count as one recording. A lone recording joins a work by one link. Two works merge
    only by links from two recordings on each side, so neither a wrong link nor a medley does it.
    """
    recordings = Clusters()
    for link in links:
        if link.is_duplicate and works.join(link.first, link.second):
            recordings.join(link.first, link.second)
    neighbours: dict[int, set[int]] = defaultdict(set)  # each recording is its own, too
    scores: dict[tuple[int, int], float] = defaultdict(float)
    for link in links:
        first, second = sorted(map(recordings.root, (link.first, link.second)))
        neighbours[first] |= {first, second}
        neighbours[second] |= {first, second}
        scores[first, second] = max(scores[first, second], link.score)

    def trust(pair: tuple[int, int]) -> tuple[float, float]:
        """Links inside a work share their neighbours, and go before those that lead out of it."""
        ours, theirs = neighbours[pair[0]], neighbours[pair[1]]
        return len(ours & theirs) / len(ours | theirs), scores[pair]

    for first, second in sorted(scores, key=trust, reverse=True):
        if works.root(first) != works.root(second):
            ours, theirs = (set(map(recordings.root, works.members(t))) for t in (first, second))
            ends = (
                sum(bool(neighbours[r] & b) for r in a) for a, b in ((ours, theirs), (theirs, ours))
            )
            if min(len(ours), len(theirs)) == 1 or min(ends) > 1:
                works.join(first, second)
    return recordings
