"""Find tracks by their words: close phrases vote for a track and a place in it."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from model.arrays import Floats, Ints, unit_rows
from model.signals.base import Neighbours
from model.signals.words.frames import Frames
from model.signals.words.settings import FrameSettings, WordsSettings


@dataclass(frozen=True)
class Phraser:
    """Makes one vector of a few frames."""

    weights: Floats  # (dimensions, 96, frames)
    bias: Floats
    settings: FrameSettings

    def entries(self, frames: Frames) -> Floats:
        """At even steps, so that a vector's place tells its time. Zero where nobody sings."""
        places = np.arange(0, len(frames), self.settings.phrase_hop_frames)
        entries = np.zeros((len(places), len(self.weights)), np.float32)
        is_sung = frames.singing[places] >= self.settings.least_phrase_singing
        if is_sung.any():
            entries[is_sung] = self.around(frames, places[is_sung])
        return entries

    def sung_places(self, frames: Frames, most: int) -> Ints:
        """The frames that a query asks with, evenly thinned."""
        sung = np.flatnonzero(frames.singing >= self.settings.least_phrase_singing)
        return sung[:: max(-(-len(sung) // most), 1)]

    def around(self, frames: Frames, places: Ints) -> Floats:
        """Unit vectors (places, dimensions) of the phrases that have these frames in the middle."""
        length = self.weights.shape[2]
        padded = np.pad(frames.vectors(), ((length // 2, length // 2), (0, 0)))
        phrases = sliding_window_view(padded, length, axis=0)[places].reshape(len(places), -1)
        return unit_rows(phrases @ self.weights.reshape(len(self.weights), -1).T + self.bias)


def votes(
    found: Neighbours, places: Ints, hop_frames: int, settings: WordsSettings
) -> dict[int, float]:
    """How well each track's phrases follow the query's, whose middles are at `places`.

    A neighbour counts by its lead over the last one, so a phrase that is near everything has
    little say.
    """
    is_found = np.isfinite(found.products)
    last = np.where(is_found, found.products, np.inf).min(1, keepdims=True, initial=np.inf)
    phrase, rank = np.nonzero(is_found & (found.tracks >= 0) & (found.products > 0))
    if not len(phrase):
        return {}
    leads = found.products[phrase, rank] - last[phrase, 0]
    tracks, owners = np.unique(found.tracks[phrase, rank], return_inverse=True)
    stretches, voters = np.unique(places[phrase] // settings.vote_frames, return_inverse=True)
    offsets = found.positions[phrase, rank] * hop_frames - places[phrase] + places.max()
    best = np.zeros(len(tracks) * len(stretches))
    for shift in (0, settings.offset_frames // 2):
        bins = (offsets + shift) // settings.offset_frames
        cells, cell = np.unique(
            (owners * len(stretches) + voters) << 32 | bins, return_inverse=True
        )
        np.maximum.at(best, cells >> 32, np.bincount(cell, leads))
    totals = np.linalg.norm(best.reshape(len(tracks), -1), axis=1)
    return dict(zip(tracks.tolist(), totals.tolist(), strict=True))
