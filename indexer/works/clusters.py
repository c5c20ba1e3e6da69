"""Sets of tracks that grow by joining, and that can be told to stay apart."""

from collections.abc import Iterable, Mapping
from itertools import count

import scipy  # which loads its slower parts only when they are used


class Clusters:
    """A join costs in step with the smaller of its two clusters."""

    def __init__(self) -> None:
        self._sets = scipy.cluster.hierarchy.DisjointSet()
        self._rules = count()
        self._sides: dict[int, dict[int, set[int]]] = {}  # by root, and then by rule

    def root(self, track: int) -> int:
        self._sets.add(track)
        return self._sets[track]

    def keep_apart(self, sides: Mapping[int, set[int]]) -> None:
        """From now on, these tracks come together only where they have a side in common."""
        rule = next(self._rules)
        for track, own in sides.items():
            self._sides.setdefault(self.root(track), {}).setdefault(rule, set()).update(own)

    def join(self, first: int, second: int) -> bool:
        """Whether the two are together now."""
        roots = self.root(first), self.root(second)
        if roots[0] == roots[1]:
            return True
        few, many = sorted((self._sides.get(root, {}) for root in roots), key=len)
        common = {rule: sides & many.get(rule, sides) for rule, sides in few.items()}
        if not all(common.values()):
            return False
        self._sets.merge(*roots)
        for root in roots:
            self._sides.pop(root, None)
        if many:
            many.update(common)
            self._sides[self.root(first)] = many
        return True

    def all(self, also: Iterable[int] = ()) -> list[list[int]]:
        for track in also:
            self.root(track)
        return sorted(sorted(members) for members in self._sets.subsets())
