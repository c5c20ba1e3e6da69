"""What speaks for a cut between two frames: that the sound on one side is another performance.

Every cue has one value for each place between frames, the two outer ones included.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from model.arrays import Floats, unit_rows
from model.units import BINS, COLUMNS_PER_FRAME

CONTEXT_FRAMES = 60  # on either side of a place, which its cues look at
OWN_FRAMES = 4  # a frame's neighbours are like it in any music
BANDS = 14  # of half an octave
LEVEL_BIN, ONSET_BIN = 24, 30  # lower filters smear a sound over a second
BEAT_COLUMNS = range(2, 26)  # up to three seconds
HUSH = 2.5  # 22 dB, since levels are natural logarithms

Cues = dict[str, Floats]


@dataclass(frozen=True)
class Stretch:
    """Some frames of a recording, in order of time."""

    columns: Floats  # (frames, COLUMNS_PER_FRAME, BINS) magnitudes
    strengths: Floats  # (frames,): near 1 for music, and near 0 for speech

    def cues(self, known: int, is_forwards: bool) -> Cues:
        """In the order in which a performance is followed, whose first `known` frames are sure."""
        spectra, outwards = self.columns.mean(1), slice(None, None, 1 if is_forwards else -1)
        partials, timbre, levels = _partials(spectra), _timbre(spectra), _levels(spectra)
        changes = {
            **_timbre_changes(timbre),
            **_level_changes(levels, _levels(self.columns)),
            "partials_held": _likeness(partials, 4),
            "beat_held": _likeness(_beat(self.columns), 20),
            "music_change": abs(np.subtract(*_sides(self.strengths, 10))),
        }
        timbre, levels = uniform_filter1d(timbre[outwards], 3, axis=0), levels[outwards]
        colours = unit_rows(timbre - timbre[:known].mean(0) / 2)
        inside, beyond = _sides(self.strengths[outwards], 6)
        return {
            **{name: cue[outwards] for name, cue in changes.items()},
            **_kinship("partials", partials[outwards]),
            **_kinship("timbre", colours),
            "music_inside": inside,
            "music_beyond": beyond,
            "music_far_beyond": _sides(self.strengths[outwards], 24)[1],
            "hush_inside": (np.median(levels[:known]) - _sides(levels, 2)[0] - HUSH).clip(0, 2),
        }


def _sides(rows: Floats, count: int) -> tuple[Floats, Floats]:
    """The means of `count` rows before each place, and after it. The outer rows are mirrored."""
    padding = [(count, count)] + [(0, 0)] * (rows.ndim - 1)
    means = uniform_filter1d(np.pad(rows, padding, "symmetric"), count, axis=0)[count // 2 :]
    return means[: len(rows) + 1], means[count:][: len(rows) + 1]


def _logarithms(spectra: Floats, floor: float) -> Floats:
    return np.log(spectra + floor * spectra.mean(-1, keepdims=True) + 1e-12)


def _partials(spectra: Floats) -> Floats:
    """Unit rows: the log spectrum above its mean over an octave."""
    levels = _logarithms(spectra, 0.02)
    return unit_rows(levels - uniform_filter1d(levels, 13, mode="nearest"))


def _timbre(spectra: Floats) -> Floats:
    bands = _logarithms(spectra, 0.001).reshape(len(spectra), BANDS, -1).mean(2)
    return bands - bands.mean(1, keepdims=True)


def _levels(spectra: Floats) -> Floats:
    return np.log(np.sqrt(np.square(spectra[..., LEVEL_BIN:]).mean(-1)) + 1e-7)


def _beat(columns: Floats) -> Floats:
    """Each frame's share of the autocorrelation of the onsets."""
    levels = _logarithms(columns.reshape(-1, BINS), 0.02)[:, ONSET_BIN:]
    onsets = np.diff(levels, axis=0, prepend=levels[:1]).clip(0).mean(1)
    onsets -= uniform_filter1d(onsets, 9)
    products = np.column_stack([onsets * np.roll(onsets, lag) for lag in BEAT_COLUMNS])
    return products.reshape(len(columns), COLUMNS_PER_FRAME, -1).mean(1)


def _likeness(rows: Floats, count: int) -> Floats:
    return np.vecdot(*map(unit_rows, _sides(rows, count)))


def _timbre_changes(timbre: Floats) -> Cues:
    """How far the two sides' means lie apart, and how much better two Gaussians fit than one."""

    def distance(count: int) -> Floats:
        return np.log(np.square(np.subtract(*_sides(timbre, count))).mean(1) + 0.01)

    def gain(count: int) -> Floats:
        means = np.array(_sides(timbre, count))
        variances = np.array(_sides(timbre**2, count)) - means**2 + 0.02
        joint = variances.mean(0) + means.var(0)
        return np.log((np.log(joint) - np.log(variances).mean(0)).mean(1) + 0.02)

    lasting = distance(20)
    return {
        "timbre_jump": distance(2),
        "timbre_shift": lasting,
        "timbre_shift_peak": lasting - uniform_filter1d(lasting, CONTEXT_FRAMES + 5),
        "texture_jump": gain(6),
        "texture_shift": gain(20),
    }


def _level_changes(levels: Floats, column_levels: Floats) -> Cues:
    coming = np.log(_sides(np.exp(levels), CONTEXT_FRAMES)[1] + 1e-7)
    lowest = minimum_filter1d(np.append(column_levels, column_levels[-1, -1]), COLUMNS_PER_FRAME)
    (last, first), (before, after) = _sides(levels, 1), _sides(levels, 4)
    return {
        "dip": (coming - lowest[::COLUMNS_PER_FRAME]).clip(0, 4),
        "soft_start": (coming - first).clip(0, 4),
        "drop": (last - first).clip(0, 3),
        "rise": (after - before).clip(0, 3),
        "fall": (before - after).clip(0, 3),
    }


def _kinship(name: str, rows: Floats) -> Cues:
    """A performance keeps coming back to its own sounds, and the next one does not.

    A frame's kinship with some others is its best correlation with one of them.
    """
    count, ahead = len(rows), np.arange(40)
    likeness = rows @ rows.T
    with_first = np.maximum.accumulate(likeness, 1)  # of a frame with all up to another
    places = np.arange(count + 1)[:, None]
    beyond = np.minimum(places + ahead, count - 1)
    with_inside = with_first[beyond, np.minimum(places - 1, beyond - OWN_FRAMES).clip(0)]
    with_past = with_first[np.arange(count), (np.arange(count) - OWN_FRAMES).clip(0)]
    return {
        f"{name}_next": with_inside[:, :3].mean(1),
        f"{name}_return": sliding_window_view(with_inside, 3, 1).mean(2).max(1),
        f"{name}_last": _sides(with_past, 3)[0],
        f"{name}_new": _sides(with_past, len(ahead))[1] - with_inside.mean(1),
    }
