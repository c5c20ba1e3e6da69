import numpy as np
import pytest
import torch

from model import checkpoints
from model.arrays import unit_rows
from model.features import extract
from model.signals.base import Neighbours
from model.signals.words import network
from model.signals.words.frames import FRAME_SECONDS, Frames, rows_of
from model.signals.words.mel import BANDS, LEVELS_PER_DECADE, LOWEST_DECADE, MelExtractor
from model.signals.words.phrases import votes
from model.signals.words.settings import WordsSettings
from model.signals.words.signal import MEL
from model.units import SAMPLE_RATE
from tests.support.music import bundled, seconds, tune
from tests.support.words import tiny_words


def mel_of(*pieces):
    return extract(pieces, {MEL: MelExtractor})


def frames_of(words, *recordings):
    words.encode(batch := [mel_of(samples) for samples in recordings])
    return [Frames.unpack(features[words.kinds[0]]) for features in batch]


def stored(vectors, singing):
    return Frames(rows_of(torch.tensor(vectors), torch.tensor(singing).float()).numpy())


def agreement(first, second):
    return (unit_rows(first.vectors()) * unit_rows(second.vectors())).sum(1)


def test_the_mel_spectrogram_does_not_depend_on_the_blocks():
    samples = seconds(tune(1).samples, 0, 5)
    pieces = np.split(samples, [0, 1, 300, 301, 40_000])
    whole, pieced = (np.frombuffer(mel_of(*p)[MEL], np.uint8) for p in ([samples], pieces))
    assert len(whole) == 251 * BANDS
    assert abs(whole.astype(int) - pieced).max() <= 1


def test_white_noise_has_the_power_that_whisper_would_measure():
    noise = np.random.default_rng(0).normal(0, 0.1, 20 * SAMPLE_RATE)
    levels = np.frombuffer(mel_of(noise)[MEL], np.uint8).reshape(-1, BANDS)[:, 60:]
    # At 16 kHz a bin has the variance times 150, the window's energy, and the same variance
    # lies in fewer bins. A filter's weights add up to 1 / 40 Hz.
    expected = np.log10(0.01 * 150 * 16_000 / SAMPLE_RATE / 40)
    assert levels.mean() / LEVELS_PER_DECADE + LOWEST_DECADE == pytest.approx(expected, abs=0.08)


def test_stored_frames_keep_their_directions_in_under_75_kb_for_four_minutes():
    rng, count = np.random.default_rng(0), round(240 / FRAME_SECONDS)
    vectors, singing = unit_rows(rng.normal(size=(count, 96))), rng.random(count)
    packed = stored(vectors, singing).pack()
    frames = Frames.unpack(packed)
    assert len(packed) < 75_000
    assert (frames.vectors() * vectors).sum(1) == pytest.approx(1, abs=0.15)
    assert frames.singing == pytest.approx(singing, abs=0.002)


def test_batches_volume_and_precision_leave_the_frames_alone(monkeypatch):
    words = tiny_words()
    recordings = [seconds(tune(1).samples, 0, length) for length in (45, 3, 20)]
    alone = [frames_of(words, samples)[0] for samples in recordings]

    monkeypatch.setitem(network.BATCH_CHUNKS, "cpu", 3)
    monkeypatch.setattr("model.runtime.device.has_bfloat16", lambda: False)
    together = frames_of(words, *(samples / 10 for samples in recordings))

    assert list(map(len, together)) == [281, 18, 125]
    assert min(agreement(*pair).mean() for pair in zip(alone, together, strict=True)) > 0.95


def test_the_last_chunk_reaches_back_and_a_cut_is_the_same_stretch():
    words, samples = tiny_words(), tune(1).samples[: 1760 * 200]
    whole, end = frames_of(words, samples, samples[1760 * 75 :])
    cut = words.cut({words.kinds[0]: whole.pack()}, 125 * FRAME_SECONDS, 99)[words.kinds[0]]
    assert agreement(Frames.unpack(cut), Frames(end.rows[50:])).min() > 0.95


def test_a_saved_model_computes_the_same_kind():
    words = tiny_words()
    loaded = checkpoints.load(checkpoints.dump(bundled().with_signal(words))).words
    samples = seconds(tune(1).samples, 0, 4)
    assert loaded.kinds == words.kinds
    assert frames_of(loaded, samples)[0].pack() == frames_of(words, samples)[0].pack()


def test_only_sung_phrases_are_indexed_and_they_keep_their_places():
    vectors = unit_rows(np.random.default_rng(0).normal(size=(20, 96)))
    entries = tiny_words().entries(stored(vectors, np.arange(20) // 8 % 2).pack())
    assert np.linalg.norm(entries, axis=1) == pytest.approx([0, 0, 1, 1, 0], abs=1e-5)


def test_votes_add_up_only_where_the_phrases_come_in_order():
    places, scattered = np.arange(0, 40, 4), np.arange(10) * 50
    products = np.tile([0.6, 0.5, 0.4, -np.inf], (10, 1))
    tracks = np.tile([1, 2, 3, -1], (10, 1))
    positions = np.column_stack([scattered, 30 + places // 4, scattered, scattered])
    found = votes(Neighbours(products, tracks, positions), places, 4, WordsSettings())
    assert found == pytest.approx({1: 0.2, 2: 1.0, 3: 0})
