"""Find the few hits that agree, among a million that do not."""

from collections.abc import Iterator

import numpy as np

from model.arrays import Floats, Ints
from model.runtime.kernels import kernel

MOST_RUNS = 400
NUMBER_BITS = 22  # of a hit, below its key in one sortable integer
NUMBERS = (1 << NUMBER_BITS) - 1
# A large odd factor scatters the groups so far apart that their offsets do not meet.
SCATTER = 0x1E3779B97F4A7C15

Run = tuple[float, Ints]  # its votes, and the numbers of its hits


def agreeing(
    groups: Ints, offsets: Ints, voters: Ints, weights: Floats, slack: int
) -> Iterator[Run]:
    """Sets of hits of one group with nearly one offset, the most votes first.

    A hit's vote is its voter's weight.
    """
    keys = _keys(groups, offsets)
    keys.sort()
    votes, starts, ends = _runs(keys, voters, weights, slack)
    best = np.arange(len(votes))
    if len(votes) > MOST_RUNS:
        best = np.argpartition(-votes, MOST_RUNS)[:MOST_RUNS]
    for run in best[np.argsort(-votes[best], kind="stable")]:
        yield float(votes[run]), keys[starts[run] : ends[run]] & NUMBERS


@kernel(nogil=True)
def _keys(groups: Ints, offsets: Ints) -> Ints:
    keys = np.empty(len(groups), np.int64)
    for hit in range(len(keys)):
        keys[hit] = (groups[hit] * SCATTER + offsets[hit]) << NUMBER_BITS | hit
    return keys


@kernel(nogil=True)
def _runs(keys: Ints, voters: Ints, weights: Floats, slack: int) -> tuple[Floats, Ints, Ints]:
    """In each cluster of sorted keys, the heaviest run of two or more within `slack`."""
    votes = np.empty(len(keys) // 2)
    starts, ends = np.empty((2, len(votes)), np.int32)
    count, start, total = 0, -1, 0.0
    for end in range(1, len(keys)):
        lowest = (keys[end] >> NUMBER_BITS) - slack
        if keys[end - 1] >> NUMBER_BITS < lowest:
            start = -1
            continue
        if start < 0:
            start, votes[count], total = end - 1, 0, weights[voters[keys[end - 1] & NUMBERS]]
            count += 1
        total += weights[voters[keys[end] & NUMBERS]]
        while keys[start] >> NUMBER_BITS < lowest:
            total -= weights[voters[keys[start] & NUMBERS]]
            start += 1
        if total > votes[count - 1]:
            votes[count - 1], starts[count - 1], ends[count - 1] = total, start, end + 1
    return votes[:count], starts[:count], ends[:count]
