import numpy as np
import pytest

from model.matching.gaps import Gap, gaps_between, uncovered
from model.synthetic.non_music import speech
from model.units import SAMPLE_RATE
from tests.support.music import as_audio, seconds, tune


def gaps_of(recogniser, samples, spans):
    recogniser.encode([features := as_audio(samples).features])
    return gaps_between(spans, len(samples) / SAMPLE_RATE, recogniser.music.contents(features))


def test_overlapping_and_nested_matches_leave_only_what_none_covers():
    spans = [(30, 40), (5, 20), (8, 12), (18, 29.5)]
    assert uncovered(spans, 60) == [(0, 5), (40, 60)]


@pytest.mark.parametrize("gain", [1, 0.03])
def test_what_is_left_is_music_speech_or_silence(recogniser, gain):
    rng = np.random.default_rng(0)
    talk, hush = 0.2 * speech(rng, 20 * SAMPLE_RATE), rng.normal(0, 1e-4, 10 * SAMPLE_RATE)
    parts = [talk, seconds(tune(3).samples, 5, 45), hush, seconds(tune(1).samples, 5, 25)]

    gaps = gaps_of(recogniser, gain * np.concatenate(parts), [(30, 50)])

    assert [gap.kind for gap in gaps] == ["speech", "music", "music", "silence", "music"]
    edges = [edge for gap in gaps for edge in (gap.start_seconds, gap.end_seconds)]
    assert edges == pytest.approx([0, 20, 20, 30, 50, 60, 60, 70, 70, 90], abs=1.5)


def test_a_silent_recording_is_one_gap(recogniser):
    assert gaps_of(recogniser, np.zeros(30 * SAMPLE_RATE), []) == [Gap(0, 30, "silence")]
