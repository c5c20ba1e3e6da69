"""Long pairs are aligned in stripes."""

import tracemalloc

import numpy as np
import pytest

from model.signals.music import alignment
from model.signals.music.alignment import Aligner
from model.signals.music.evidence import Examiner
from model.signals.music.frames import Frames
from model.signals.music.levels import to_levels
from model.signals.music.settings import AlignmentSettings, MatchSettings
from model.signals.music.stored_cqt import pack
from model.units import COLUMNS_PER_FRAME, FRAME_SECONDS


def frames(rng, count):
    return to_levels(rng.normal(size=(count, 12, 6)) * 0.35)


@pytest.mark.parametrize("height", [2, 3, 37, 150])
@pytest.mark.parametrize("tempo", [0.55, 1, 1.9])
def test_stripes_give_the_same_path(monkeypatch, tempo, height):
    rng = np.random.default_rng(height)
    track, query = frames(rng, 300), frames(rng, 200)
    query[40:160] += np.roll(track[(30 + np.arange(120) * tempo).astype(int)], 3, 1)
    aligner = Aligner(query, AlignmentSettings())
    hints = rng.normal(0, 0.2, (200, 300)).astype(np.float32).__getitem__
    hypothesis = aligner.best(track)
    whole = aligner.trace(track, hypothesis, hints)

    monkeypatch.setattr(alignment, "STRIPE_CELLS", height * len(track))
    striped = aligner.trace(track, hypothesis, hints)
    assert aligner.best(track) == hypothesis
    assert np.ptp(whole.query_frames) > 110
    for name in ("query_frames", "track_frames", "similarities"):
        assert np.array_equal(getattr(striped, name), getattr(whole, name))


def test_two_recordings_of_an_hour_are_examined_in_bounded_memory():
    rng, count = np.random.default_rng(0), round(3600 / FRAME_SECONDS)
    ours, theirs = frames(rng, count), frames(rng, count)
    ours[2000:6000] += theirs[1000:5000]
    query, track = (Frames(side, 200.0, np.zeros((count, 12), np.int8)) for side in (ours, theirs))
    cqts = pack(rng.random((2, count * COLUMNS_PER_FRAME, 84), np.float32))
    examiner = Examiner(cqts[0], query, MatchSettings(), AlignmentSettings())
    tracemalloc.start()
    try:
        aligned = examiner.align(track, 0.0)
        (found,) = examiner.evidence({1: aligned}, set(), lambda _: {1: cqts[1]})[1].passages()
        picture = examiner.similarity(aligned)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    starts = np.array([found.query_start_seconds, found.track_start_seconds]) / FRAME_SECONDS
    assert starts == pytest.approx([2000, 1000], abs=10)
    assert found.query_end_seconds / FRAME_SECONDS == pytest.approx(6000, abs=10)
    assert picture.shape == (1938, 1938)
    assert peak_bytes < 150e6
