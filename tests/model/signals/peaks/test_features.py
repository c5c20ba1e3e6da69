import pickle

import numpy as np
import pytest

from model.features import extract
from model.signals.peaks.constellation import Constellation, strongest_places
from model.signals.peaks.settings import PeakSettings, Picking
from model.signals.peaks.signal import Peaks
from model.signals.peaks.spectrogram import BLOCK_FRAMES, FRAMES_PER_SECOND, WINDOW_SAMPLES
from model.units import SAMPLE_RATE
from tests.support.music import seconds, tune

PEAKS = Peaks()
(STORED,) = PEAKS.kinds
INDEX_BYTES_PER_ENTRY = 12.1


def features_of(*pieces):
    extractors = PEAKS.extractors(query=True) | PEAKS.extractors(query=False)
    return extract(pieces, pickle.loads(pickle.dumps(extractors)))


def test_the_features_do_not_depend_on_how_the_samples_arrive():
    samples = seconds(tune(1).samples, 0, 20)
    assert features_of(*np.split(samples, [0, 1, 700, 90_000, 90_001])) == features_of(samples)


def test_each_kind_is_the_same_alone_as_from_a_shared_spectrogram():
    samples, extractors = seconds(tune(1).samples, 0, 8), PEAKS.extractors(query=True)
    together = extract([samples], extractors)
    assert len(set(together.values())) == 2
    for kind, make in extractors.items():
        assert extract([samples], {kind: make}) == {kind: together[kind]}


def test_a_note_becomes_a_peak_at_its_time_and_frequency():
    times = np.arange(5 * SAMPLE_RATE) / SAMPLE_RATE
    note = np.sin(2 * np.pi * 1234 * times) * np.exp(-(((times - 3) / 0.05) ** 2))
    noise = np.random.default_rng(0).normal(0, 0.001, len(times))
    peaks = Constellation.unpack(features_of(note + noise)[STORED])
    top = peaks.strengths.argmax()
    assert peaks.frames[top] / FRAMES_PER_SECOND == pytest.approx(3, abs=0.05)
    assert peaks.bins[top] * SAMPLE_RATE / WINDOW_SAMPLES == pytest.approx(1234, abs=2)


def test_a_cut_has_the_peaks_of_its_seconds():
    features = features_of(seconds(tune(1).samples, 0, 20))
    whole = Constellation.unpack(features[STORED])
    part = Constellation.unpack(PEAKS.cut(features, 5, 12)[STORED])
    first = round(5 * FRAMES_PER_SECOND)
    expected = whole[whole.between(first, first + part.frame_count)]
    assert part.frame_count == pytest.approx(7 * FRAMES_PER_SECOND, abs=1)
    assert np.array_equal(part.frames + first, expected.frames)
    assert np.array_equal(part.bins, expected.bins)


def test_four_minutes_of_the_densest_sound_take_at_most_120_kb_with_the_index():
    noise = np.random.default_rng(0).normal(0, 0.1, 240 * SAMPLE_RATE)
    data = extract([noise], PEAKS.extractors(query=False))[STORED]
    assert 100_000 < len(data) + INDEX_BYTES_PER_ENTRY * len(PEAKS.entries(data)) <= 120_000


@pytest.mark.parametrize("length", [0, 100, 5 * SAMPLE_RATE])
def test_silence_has_no_entries(length):
    assert PEAKS.entries(features_of(np.zeros(length))[STORED]).shape == (0, 2)


def test_the_settings_travel_with_the_model_and_name_the_kind():
    other = Peaks(PeakSettings(Picking(peaks_per_block=30)))
    assert Peaks.restore(other.config(), {}).settings == other.settings
    assert other.kinds != PEAKS.kinds


@pytest.mark.parametrize("per_block", [0, 1, 7, 60, 500])
def test_each_block_keeps_its_strongest_peaks_and_the_earlier_of_equals(per_block):
    rng = np.random.default_rng(0)
    frames = np.sort(rng.integers(5 * BLOCK_FRAMES, size=900, dtype=np.int32))
    strengths = rng.integers(32, size=900).astype(np.float32)
    blocks = (np.flatnonzero(frames // BLOCK_FRAMES == block) for block in range(5))
    best = [own[np.argsort(-strengths[own], kind="stable")[:per_block]] for own in blocks]
    assert list(strongest_places(frames, strengths, per_block)) == sorted(np.concatenate(best))
