"""Follow a performance outwards from its match, to the cut at which it most likely ends."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.special import expit

from indexer.scans.timeline.cues import Cues
from model.arrays import Floats, Ints
from model.matching.timeline import TimelineSettings

APART_FRAMES = 4  # nearer cuts are one
SOON_FRAMES, LATER_FRAMES = 24, 70
LEAST_LOG_ODDS = -6.0  # of a cut that is weighed at all
KNOWN_LOG_ODDS = 4.0  # of one that is known, beside the others


@dataclass(frozen=True)
class Course:
    """The places between frames, numbered from within a match outwards."""

    cues: Cues
    seconds: Floats  # of each place
    first: int  # that may be a cut, since a match can stray past its performance
    matched: int  # where the match ends

    def place(self, seconds: float) -> int:
        return max(int(abs(self.seconds - seconds).argmin()), self.first)


@dataclass(frozen=True)
class Edge:
    seconds: float
    confidence: float = 1.0  # that it is right to about a second


def cut_log_odds(cues: Cues, settings: TimelineSettings) -> Floats:
    weighed = (
        (linear + square * cues[name]) * cues[name]
        for name, (linear, square) in settings.cue_weights.items()
    )
    return settings.cue_bias + np.sum(list(weighed), axis=0)


def cuts(log_odds: Floats, course: Course) -> tuple[Ints, Floats]:
    """The places that stand out, and what `cut_weights` weighs of each.

    A little music between a cut and a clearer one is mostly the song's own intro or ending.
    """
    is_peak = log_odds == maximum_filter1d(log_odds, 2 * APART_FRAMES + 1)
    places = np.flatnonzero(is_peak & (log_odds > LEAST_LOG_ODDS))
    places = places[places >= course.first]
    own, music = log_odds[places], course.cues["music_beyond"][places]
    soon, later = (
        np.array([log_odds[place : place + frames].max() for place in places]) - own
        for frames in (SOON_FRAMES, LATER_FRAMES)
    )
    return places, np.column_stack([own, soon * music, later * music, music, np.ones(len(own))])


def likeliest_end(
    course: Course, last: int, ends_at_last: bool, settings: TimelineSettings
) -> tuple[int, float]:
    """A place up to `last`, and its chance. Each cut may end what has lasted until then.

    With `ends_at_last`, the last place is known to be a cut. Otherwise one must come before it.
    """
    log_odds = cut_log_odds(course.cues, settings)
    if ends_at_last:
        log_odds[last] = max(log_odds[last], KNOWN_LOG_ODDS)
    places, values = cuts(log_odds, course)
    within = places < last - APART_FRAMES if ends_at_last else places <= last
    is_matched = places[within] < course.matched - APART_FRAMES
    hazards = expit(values[within] @ settings.cut_weights - settings.stray_cost * is_matched)
    if not ends_at_last and not len(hazards):
        return min(course.matched, last), 0.0
    lasted = np.cumprod([1, *(1 - hazards)])
    chances = lasted * [*hazards, 1 if ends_at_last else settings.unseen_cut]
    best = int(chances[: None if ends_at_last else -1].argmax())
    return [*places[within].tolist(), last][best], float(chances[best] / chances.sum())
