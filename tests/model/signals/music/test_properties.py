"""Properties of the CQT and of alignment, on seeded random inputs."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.signals.music import keys, levels
from model.signals.music.alignment import Aligner
from model.signals.music.cqt import pooled_cqt
from model.signals.music.levels import products, to_levels
from model.signals.music.repeats import blend_repeats
from model.signals.music.settings import AlignmentSettings, FrameSettings
from model.units import FRAME_SECONDS
from tests.support.music import streamed_cqt

COLUMN_SAMPLES = 1280
rngs = st.integers(0, 2**32).map(np.random.default_rng)


def frames(rng, count):
    return (rng.normal(size=(count, 12, 6)) / 72**0.25).astype(np.float32)


@given(rngs, st.integers(1, 900_000), st.integers(1, 50), st.floats(1e-6, 1e4))
def test_the_cqt_is_linear_and_the_same_in_any_pieces(rng, length, pieces, gain):
    samples = rng.normal(size=length).astype(np.float32)
    whole = pooled_cqt(samples)
    cuts = np.sort(rng.integers(length, size=pieces))
    assert whole.shape == ((length + 256) // COLUMN_SAMPLES, 84)
    np.testing.assert_allclose(
        streamed_cqt(np.split(samples * gain, cuts)) / gain, whole, 2e-3, 2e-3
    )


@given(rngs, st.integers(1, 40))
def test_a_delay_of_whole_columns_moves_the_cqt(rng, columns):
    samples = rng.normal(size=30 * COLUMN_SAMPLES).astype(np.float32)
    delayed = pooled_cqt(np.pad(samples, (columns * COLUMN_SAMPLES, 0)))
    np.testing.assert_allclose(delayed[columns + 6 :], pooled_cqt(samples)[6:], 1e-3, 1e-4)


@given(rngs, st.integers(-5, 6), st.floats(0.7, 1.4), st.integers(0, 200), st.integers(60, 150))
def test_a_planted_passage_is_found_in_any_key_and_tempo(rng, key, tempo, start, length):
    track = frames(rng, 360)
    query = np.roll(track[start + np.arange(0, length, tempo).astype(int)], key, 1)
    aligner = Aligner(to_levels(query + 0.5 * frames(rng, len(query))), AlignmentSettings())
    track = to_levels(track)

    found = aligner.trace(track, aligner.best(track)).alignment()

    assert found.key_shift_semitones == key
    assert found.tempo_ratio == pytest.approx(tempo, rel=0.03)
    assert found.track_start_seconds == pytest.approx(start * FRAME_SECONDS, abs=1)
    assert found.track_end_seconds == pytest.approx((start + length) * FRAME_SECONDS, abs=1)


@given(rngs, st.integers(6, 200), st.integers(6, 200), st.sampled_from([0, 1e-4, 1, 100]))
def test_any_pair_gets_an_alignment_inside_both(rng, query_length, track_length, gain):
    track, aligner = (
        to_levels(frames(rng, track_length)),
        Aligner(to_levels(gain * frames(rng, query_length)), AlignmentSettings()),
    )
    fit = aligner.best(track)
    points = aligner.trace(track, fit).alignment().points()
    assert 0 <= fit.total < np.inf
    assert (np.diff(points, axis=0) >= -0.01).all()
    assert points.min() >= 0
    assert (points[-1] <= np.array([query_length, track_length]) * FRAME_SECONDS + 1e-6).all()


@given(rngs, st.integers(1, 70), st.integers(1, 70), st.integers(1, 3), st.sampled_from([1, 127]))
def test_products_of_levels_are_exact_with_or_without_vnni(rng, height, width, step, least):
    rows, columns = (
        (rng.choice([-1, 1], (count, 72)) * rng.integers(least, 128, (count, 72))).astype(np.int8)
        for count in (height, width)
    )
    expected = rows[::step].astype(int) @ columns.T.astype(int)
    assert np.array_equal(products(rows[::step], columns), expected)
    with mock.patch.object(levels, "has_int8", return_value=False):
        assert np.array_equal(products(rows[::step], columns), expected)


@given(rngs, st.integers(1, 40), st.integers(1, 70), st.sampled_from([1, 127]), st.booleans())
def test_the_key_is_that_of_a_plain_search_with_or_without_vnni(rng, probes, length, least, vnni):
    query, track = (
        (rng.choice([-1, 1], shape) * rng.integers(least, 128, shape)).astype(np.int8)
        for shape in ((probes, 12, 6), (length, 12, 6))
    )
    in_keys = np.stack([np.roll(query, -key, 1).reshape(probes, -1) for key in range(12)])
    closeness = in_keys.astype(int) @ track[::2].reshape(-1, 72).T.astype(int)
    with mock.patch.object(keys, "has_int8", return_value=vnni):
        assert keys.KeyFinder(in_keys, probes).key(track) == closeness.max(2).sum(1).argmax()


def test_a_long_copy_overflows_nothing():
    track = to_levels(frames(np.random.default_rng(0), 3000))
    aligner = Aligner(track, AlignmentSettings())
    fit = aligner.best(track)
    assert fit.total > 1500
    assert aligner.trace(track, fit).alignment().track_end_seconds == pytest.approx(
        3000 * FRAME_SECONDS
    )


@given(rngs)
def test_blending_repeats_brings_frames_closer_to_the_song(rng):
    song = np.tile(frames(rng, 70), (4, 1, 1))
    heard = song + frames(rng, len(song))
    before, after = (
        np.corrcoef(song.ravel(), x.ravel())[0, 1]
        for x in (heard, blend_repeats(heard, FrameSettings(repeat_weight=7.5)))
    )
    assert after > before + 0.1
