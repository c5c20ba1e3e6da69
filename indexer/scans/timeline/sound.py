"""What the scanned sound itself says about where a performance begins and ends."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from indexer.scans.timeline.plays import Span
from model.arrays import Floats, Ints, unit_rows
from model.signals.music.content import MUSIC
from model.signals.music.stored_cqt import Packed, unpack
from model.signals.peaks.following import reach
from model.units import BINS, COLUMNS_PER_FRAME, FRAME_SECONDS

BREAK_SECONDS = 3.0  # without music, which end a play
# A performance keeps coming back to the same partials. A frame's kinship with it is the best
# correlation with one of its frames: about 0.7 within a real song, and 0.45 between two. Where a
# performance is very like itself, a frame must come within the slack of that.
LEAST_KINSHIP, KINSHIP_SLACK = 0.58, 0.16
LAPSE = 1.5  # the shortfall of kinship, summed over frames, at which a performance has ended
NEAR_FRAMES = 12  # a performance that ends so near to a wall may be fading out
OWN_FRAMES = 4  # a frame's neighbours are like it in any music


@dataclass(frozen=True)
class Sound:
    cqt: Packed
    contents: Ints  # of each frame

    @cached_property
    def breaks(self) -> list[Span]:
        """Stretches of speech or silence."""
        spans, first = [], 0
        for is_music, run in groupby((self.contents == MUSIC).tolist()):
            last = first + len(list(run))
            if not is_music and (last - first) * FRAME_SECONDS >= BREAK_SECONDS:
                spans.append((first * FRAME_SECONDS, last * FRAME_SECONDS))
            first = last
        return spans

    def music_seconds(self, span: Span) -> float:
        return np.count_nonzero(self.contents[_frames(span)] == MUSIC) * FRAME_SECONDS

    def performance(self, known: Span, room: Span) -> Span:
        """As much of `room` around `known` as sounds like the same performance."""
        own = self._partials(known)
        if len(own) <= 2 * OWN_FRAMES:
            return known
        alike = np.triu(own @ own.T, OWN_FRAMES)
        usual = np.median(np.maximum(alike.max(0), alike.max(1)))
        least = max(LEAST_KINSHIP, usual - KINSHIP_SLACK)
        sides = self._partials((room[0], known[0]))[::-1], self._partials((known[1], room[1]))
        totals = (np.r_[0, ((side @ own.T).max(1) - least).cumsum()] for side in sides)
        before, after = (reach(side, LAPSE, NEAR_FRAMES) * FRAME_SECONDS for side in totals)
        return max(known[0] - before, room[0]), min(known[1] + after, room[1])

    def border(self, before: Span, after: Span) -> float:
        """Where one performance gives way to the next, between what is known of each."""
        between = self._partials((before[1], after[0]))
        earlier, later = ((between @ self._partials(known).T).max(1) for known in (before, after))
        frames = int(np.r_[0, (earlier - later).cumsum()].argmax())
        return min(before[1] + frames * FRAME_SECONDS, after[0])

    def _partials(self, span: Span) -> Floats:
        """(frames, BINS) unit rows: the log spectrum above its mean over an octave."""
        frames = _frames(span)
        whole = len(self.cqt) // COLUMNS_PER_FRAME * COLUMNS_PER_FRAME
        columns = self.cqt[:whole].reshape(-1, COLUMNS_PER_FRAME)[frames]
        magnitudes = unpack(columns).mean(1)
        levels = np.log(magnitudes + 0.02 * magnitudes.mean(1, keepdims=True) + 1e-12)
        is_near = abs(np.subtract.outer(np.arange(BINS), np.arange(BINS))) <= 6
        return unit_rows(levels - levels @ (is_near / is_near.sum(0)).astype(np.float32))


def _frames(span: Span) -> slice:
    return slice(*(max(round(seconds / FRAME_SECONDS), 0) for seconds in span))
