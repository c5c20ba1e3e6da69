"""What a timeline's matches leave over, as music, speech or silence."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from model.arrays import Ints
from model.units import FRAME_SECONDS

Content = Literal["music", "speech", "silence"]
CONTENTS: tuple[Content, ...] = ("music", "speech", "silence")
SHORTEST_SECONDS = 1.0  # less is the uncertainty of an edge
SHORTEST_PART_SECONDS = 2.0  # of a gap that holds several kinds


@dataclass(frozen=True)
class Gap:
    start_seconds: float
    end_seconds: float
    kind: Content


def uncovered(spans: Iterable[tuple[float, float]], seconds: float) -> list[tuple[float, float]]:
    """The stretches of a recording that lie in none of the spans."""
    free, reached = [], 0.0
    for start, end in [*sorted(spans), (seconds, seconds)]:
        if start - reached >= SHORTEST_SECONDS:
            free.append((reached, start))
        reached = max(reached, end)
    return free


def gaps_between(spans: Iterable[tuple[float, float]], seconds: float, contents: Ints) -> list[Gap]:
    """`contents` has each frame's place in `CONTENTS`."""
    return [gap for free in uncovered(spans, seconds) for gap in _parts(*free, contents)]


def _parts(start: float, end: float, contents: Ints) -> Iterator[Gap]:
    first = min(round(start / FRAME_SECONDS), len(contents) - 1)
    frames = contents[first : max(round(end / FRAME_SECONDS), first + 1)]
    runs = [[kind, len(list(run))] for kind, run in groupby(frames.tolist())]
    while len(runs) > 1:
        place = min(range(len(runs)), key=lambda n: runs[n][1])
        if runs[place][1] * FRAME_SECONDS >= SHORTEST_PART_SECONDS:
            break
        length = runs.pop(place)[1]
        runs[max(place - 1, 0)][1] += length
        runs = [[k, sum(n for _, n in same)] for k, same in groupby(runs, lambda run: run[0])]
    for number, (kind, length) in enumerate(runs, 1):
        first += length
        until = end if number == len(runs) else first * FRAME_SECONDS
        yield Gap(start, until, CONTENTS[kind])
        start = until
