"""What the scanned sound itself says about where a performance begins and ends."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Self

import numpy as np

from indexer.scans.timeline.cues import CONTEXT_FRAMES, Stretch
from indexer.scans.timeline.edges import Course, Edge, likeliest_end
from indexer.scans.timeline.plays import Span
from model.arrays import Floats, Ints
from model.matching.timeline import TimelineSettings
from model.recogniser import Recogniser
from model.signals.music.content import MUSIC
from model.signals.music.stored_cqt import COLUMN, CQT, Packed, unpack
from model.units import COLUMNS_PER_FRAME, FRAME_SECONDS

MOST_KNOWN_FRAMES = 250  # of a match, that the sound beyond it is compared with


@dataclass(frozen=True)
class Wall:
    """What a performance cannot go past."""

    seconds: float
    is_cut: bool  # other sound begins exactly here; otherwise it has begun by then


@dataclass(frozen=True)
class Sound:
    cqt: Packed  # (frames, COLUMNS_PER_FRAME)
    strengths: Floats  # of each frame
    contents: Ints
    settings: TimelineSettings

    @classmethod
    def of(cls, recogniser: Recogniser, features: Mapping[str, bytes]) -> Self:
        """`features` are encoded."""
        strengths = recogniser.music.strengths(features)
        columns = np.frombuffer(features[CQT], COLUMN)[: len(strengths) * COLUMNS_PER_FRAME]
        cqt, contents = columns.reshape(-1, COLUMNS_PER_FRAME), recogniser.music.contents(features)
        return cls(cqt, strengths.clip(0, 1), contents, recogniser.calibration.timeline)

    @cached_property
    def breaks(self) -> list[Span]:
        """Stretches of speech or silence."""
        spans, first = [], 0
        for is_music, run in groupby((self.contents == MUSIC).tolist()):
            last = first + len(list(run))
            if not is_music and (last - first) * FRAME_SECONDS >= self.settings.break_seconds:
                spans.append((first * FRAME_SECONDS, last * FRAME_SECONDS))
            first = last
        return spans

    def music_seconds(self, span: Span) -> float:
        first, last = map(self._place, span)
        return np.count_nonzero(self.contents[first:last] == MUSIC) * FRAME_SECONDS

    def edge(self, inner: float, outer: float, wall: Wall) -> Edge:
        """Where the performance ends that is matched from `inner` to `outer`, in that direction."""
        course = self.course(inner, outer, wall.seconds)
        last = course.place(wall.seconds)
        place, chance = likeliest_end(course, last, wall.is_cut, self.settings)
        is_at_wall = place == last and wall.is_cut
        return Edge(wall.seconds if is_at_wall else float(course.seconds[place]), chance)

    def course(self, inner: float, outer: float, until: float) -> Course:
        """From within a match to a little past `until`."""
        step, matched = (1 if inner < outer else -1), self._place(outer)
        known = min(abs(matched - self._place(inner)), MOST_KNOWN_FRAMES)
        ends = matched - step * known, self._place(until) + step * CONTEXT_FRAMES
        low, high = np.sort(ends).clip(0, len(self.cqt))
        first = known - min(round(self.settings.stray_seconds / FRAME_SECONDS), known // 3)
        stretch = Stretch(unpack(self.cqt[low:high]), self.strengths[low:high])
        seconds = np.arange(low, high + 1)[::step] * FRAME_SECONDS
        return Course(stretch.cues(first, step > 0), seconds, first, known)

    def _place(self, seconds: float) -> int:
        return min(max(round(seconds / FRAME_SECONDS), 0), len(self.cqt))
