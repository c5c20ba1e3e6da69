"""Divide works into those to learn from, to pick the best epoch on, and to judge the result on."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from model.errors import SamesongError
from model.evaluation.collection import Collection

FEWEST_WORKS = 10
VALIDATION_SHARE, TEST_SHARE = 0.15, 0.2
MOST_HELD_OUT = 2000  # works in either part; more would only slow every epoch down


class TooFewWorksError(SamesongError):
    pass


@dataclass(frozen=True)
class Split:
    training: set[str]
    validation: set[str]
    test: set[str]


def split_works(names: Iterable[str | None], seen: Iterable[str] = ()) -> Split:
    """`names` holds each track's work. Works that a model has `seen` are never held out.

    The order is that of the names' hashes, so a growing catalogue holds out much the same works.
    """
    works = [name for name, versions in Counter(names).items() if name and versions > 1]
    if len(works) < FEWEST_WORKS:
        raise TooFewWorksError(
            f"training needs at least {FEWEST_WORKS} works with two or more versions each, and"
            f" there are {len(works)}; label versions as the same work, or give them one work_id"
        )
    unseen = sorted(
        set(works).difference(seen), key=lambda w: hashlib.sha256(ascii(w).encode()).digest()
    )
    if len(unseen) < 4:
        raise TooFewWorksError(
            f"the model has already learned from all but {len(unseen)} of these works, and at"
            " least 4 are needed to judge it on; label more works"
        )
    test_count = min(round(TEST_SHARE * len(works)), MOST_HELD_OUT, len(unseen) - 2)
    validation_count = min(round(VALIDATION_SHARE * len(works)), MOST_HELD_OUT)
    test = set(unseen[:test_count])
    validation = set(unseen[test_count : test_count + validation_count])
    return Split(set(works) - test - validation, validation, test)


def tracks_of(collection: Collection, works: set[str]) -> Collection:
    return collection.subset(
        [track for track, name in enumerate(collection.work_names) if name in works]
    )
