"""Tell the same recording from chance, from another performance, and from a shared loop.

The track is moved along the query frame by frame, and scored at each lag. What remains of the
score two or three frames away is due to the *notes*, which a cover shares. What is lost there is
the *detail*, which only the recording has. A *rival* is a distant lag that fits about as well:
then the two share only what the track repeats, such as a drum loop.
"""

import math
from dataclasses import dataclass

import numpy as np

from model.arrays import Floats
from model.signals.peaks.following import Span, Stretch
from model.signals.peaks.overlay import Overlay
from model.signals.peaks.relief import persistence
from model.signals.peaks.settings import Proof
from model.signals.peaks.spectrogram import FRAMES_PER_SECOND

NOTES = np.array([1, 1, 0, 0, 0, 1, 1]) / 4
# Blunter than the detail, since a loop's length is no whole number of frames.
BUMP = np.array([-3, -3, 0, 4, 4, 4, 0, -3, -3]) / 12


@dataclass(frozen=True)
class Measures:
    frames: float
    height: float
    absent_share: float  # of the track's stronger peaks
    detail: float  # this and the notes are in standard deviations of chance
    notes: float
    rivalry: float  # the best rival, as a share of the fit
    persistence: float  # of the query
    is_altered: bool


def measure(overlay: Overlay, stretch: Stretch, proof: Proof) -> Measures:
    line, reach = stretch.line, proof.loop_frames
    start, end = overlay.shared(line)
    # A few notes that coincide by chance must not be judged by themselves.
    length = max(stretch.last - stretch.first, proof.judged_frames)
    first = max(min((stretch.first + stretch.last - length) / 2, end - length), start)
    last = min(first + length, end)
    scores = overlay.profile(line, first, last, reach)
    notes = np.convolve(scores, NOTES, "same")
    details, lags = scores - notes, abs(np.arange(-reach, reach + 1))
    spread = np.sqrt(np.mean(details[(lags > proof.own_lags) & (lags <= proof.chance_lags)] ** 2))
    spread = np.clip(spread, 1, proof.most_spread)
    track_ends = line.in_query(0), line.in_query(overlay.peaks.frame_count)
    readings = overlay.read(line, stretch.first, stretch.last)
    strong = readings.heights[readings.weights >= 1]
    return Measures(
        stretch.last - stretch.first,
        readings.height,
        np.count_nonzero(strong <= 0) / max(len(strong), 1),
        details[reach] / spread,
        max(notes[reach], 0) / spread,
        _rivalry(scores, track_ends, first, last, proof),
        persistence(overlay.relief, round(first), round(last)),
        line.is_altered,
    )


def _rivalry(scores: Floats, track_ends: Span, first: float, last: float, proof: Proof) -> float:
    """Moved far, the track may cover only a part of the span, and is judged by that part."""
    reach = len(scores) // 2
    lags = np.arange(-reach, reach + 1)
    starts, ends = np.clip(np.add.outer(track_ends, lags), first, last)
    shares = np.maximum((ends - starts) / (last - first), proof.least_rival_share)
    fits = (np.convolve(scores, BUMP, "same") - proof.chance_bump * np.sqrt(shares)) / shares
    is_distant = (abs(lags) > proof.own_lags) & (abs(lags) < reach - len(BUMP))
    return float(fits[is_distant].max() / max(fits[reach], 1e-6))


def margin(measures: Measures, proof: Proof, chances: float, is_sparse: bool) -> float:
    """The evidence as a multiple of what is needed: the same recording from 1 up.

    `chances` is how many times more places were searched than for a clip in a usual catalogue.
    """
    factor = proof.sparse_factor if is_sparse else 1
    if is_sparse and measures.height < proof.least_sparse_height:
        return 0
    height = measures.height / factor if measures.frames >= proof.whole_frames else 0
    if measures.rivalry > (proof.most_rivalry if is_sparse else proof.most_whole_rivalry):
        is_complete = measures.absent_share <= factor * proof.most_absent_share
        return height / proof.whole_looped_height if is_complete else 0
    whole = height / proof.whole_height
    if measures.rivalry > proof.most_rivalry:
        return whole
    least = proof.least_altered_detail if measures.is_altered else proof.least_detail
    needed = factor * math.sqrt(least**2 + proof.chance_weight * math.log(max(chances, 1)))
    needed *= max(measures.frames / FRAMES_PER_SECOND / 10, 1) ** proof.length_power
    notes_weight = proof.notes_in_noise - proof.notes_per_persistence * max(measures.persistence, 0)
    if is_sparse or measures.is_altered:
        notes_weight = proof.least_notes
    evidence = measures.detail + max(notes_weight, proof.least_notes) * measures.notes
    is_held = measures.height >= proof.held_height and measures.frames >= proof.whole_frames
    if is_held and not measures.is_altered and measures.persistence <= proof.most_held_persistence:
        evidence = max(evidence, measures.detail * least / proof.held_detail)
    return max(evidence / needed, whole)
