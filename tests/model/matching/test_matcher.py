from dataclasses import astuple
from itertools import product

import numpy as np
import pytest
import soxr

from indexer.search.comparison import compare
from model.signals.music.frames import Frames
from model.synthetic.instruments import formula_band
from model.synthetic.non_music import non_music, speech
from model.synthetic.perform import Reading
from model.units import SAMPLE_RATE
from tests.support.music import as_audio, seconds, tune


@pytest.fixture(scope="module")
def judge(recogniser):
    return lambda query, track: compare("", recogniser, as_audio(query), as_audio(track)).verdict


def test_most_covers_are_accepted_with_the_right_key_tempo_and_times(judge):
    """Six tunes in four readings. Tune 3 is fast and repetitive, and the hardest."""
    talk, accepted, placed = speech(np.random.default_rng(0), 20 * SAMPLE_RATE) * 0.2, 0, 0
    for number, (key, tempo) in product(range(1, 7), [(-2, 0.85), (5, 0.75), (6, 1.0), (-5, 1.3)]):
        original, cover = tune(number), tune(number, Reading(key, tempo), take=1)
        passage = seconds(cover.samples, cover.beat_seconds[32], cover.beat_seconds[112])

        verdict = judge(np.concatenate([talk, passage]), original.samples)

        found = verdict.alignment
        assert found.key_shift_semitones == key
        assert found.tempo_ratio == pytest.approx(tempo, rel=0.03)
        edges = [20, 20 + len(passage) / SAMPLE_RATE, *original.beat_seconds[[32, 112]]]
        placed += astuple(found)[:4] == pytest.approx(edges, abs=2)
        accepted += verdict.relation == "version"
    assert accepted >= 19
    assert placed >= 22


def test_a_matched_edit_of_a_cover_shows_every_shared_passage(judge):
    """Not all such edits match: each key holds less than half of the query."""
    verdicts = []
    for number in range(1, 9):
        first, second = (tune(number, Reading(key, 0.9), take=1).samples for key in (2, -3))
        other = tune(number + 8).samples
        parts = [seconds(first, 0, 30), seconds(other, 0, 20), seconds(second, 30, 60)]
        verdicts.append(judge(np.concatenate(parts), tune(number).samples))

    matched = [verdict for verdict in verdicts if verdict.is_match]
    assert len(matched) >= 3
    for verdict in matched:
        assert [passage.key_shift_semitones for passage in verdict.passages] == [2, -3]
        edges = [edge for passage in verdict.passages for edge in astuple(passage)[:2]]
        assert edges == pytest.approx([0, 30, 50, 80], abs=2)
        assert verdict.alignment in verdict.passages
        assert verdict.query_share == pytest.approx(60 / 80, abs=0.04)


def test_a_noisy_clip_is_the_same_recording_even_past_minute_six(judge):
    track = np.concatenate([tune(number).samples for number in range(1, 9)])
    clip = seconds(track, 400, 415)
    noise = np.random.default_rng(0).normal(0, clip.std() / 2, len(clip))

    verdict = judge(clip + noise, track)

    assert verdict.relation == "same_recording"
    assert verdict.alignment.track_start_seconds == pytest.approx(400, abs=1.5)
    assert verdict.alignment.track_end_seconds == pytest.approx(415, abs=1.5)


def test_another_take_in_the_same_key_and_tempo_is_a_version(judge):
    assert judge(tune(2, take=1).samples, tune(2).samples).relation == "version"


@pytest.mark.parametrize(("semitones", "keys"), [(0.5, {0, 1}), (-2, {-2}), (3, {3})])
def test_a_recording_played_at_another_speed(judge, semitones, keys):
    speed = 2 ** (semitones / 12)
    verdict = judge(soxr.resample(tune(5).samples, speed, 1), tune(5).samples)
    assert verdict.is_match
    assert verdict.alignment.key_shift_semitones in keys
    assert verdict.alignment.tempo_ratio == pytest.approx(speed, rel=0.02)


def test_different_songs_do_not_match(judge):
    assert not any(judge(tune(n).samples, tune(n + 1).samples).is_match for n in range(1, 9))


def test_long_pauses_do_not_make_songs_match(judge):
    pause = np.zeros(120 * SAMPLE_RATE)
    assert not judge(*(np.concatenate([tune(n).samples, pause]) for n in (1, 2))).is_match


def test_a_melody_alone_is_music(judge):
    first, second = (tune(2, Reading(key, accompanied=False), take=key) for key in (1, 4))
    for track, key_shift in ((first, 3), (tune(2), 4)):
        verdict = judge(second.samples, track.samples)
        assert (verdict.is_match, verdict.alignment.key_shift_semitones) == (True, key_shift)
    assert not judge(second.samples, tune(1, Reading(accompanied=False)).samples).is_match


def sounds_without_a_song():
    rng, length = np.random.default_rng(1), 30 * SAMPLE_RATE
    times = np.arange(length) / SAMPLE_RATE
    return {
        "silence": np.zeros(length),
        "offset": np.full(length, 0.5),
        "hiss": rng.normal(0, 0.1, length),
        "tone": np.sin(2 * np.pi * 440 * times),
        "hum": np.sign(np.sin(2 * np.pi * 50 * times)),
        "speech": speech(rng, length),
        "other": non_music(rng, formula_band(), 30),
    }


@pytest.mark.parametrize("kind", sounds_without_a_song())
def test_sound_without_a_song_matches_nothing_not_even_itself(judge, kind):
    sound = sounds_without_a_song()[kind]
    for track in (tune(1).samples, sound):
        verdict = judge(sound, track)
        assert not verdict.is_match
        assert np.isfinite([verdict.score, verdict.confidence, verdict.alignment.tempo_ratio]).all()


def test_the_same_recording_is_placed_in_the_right_one_of_its_repeats(judge):
    takes = [tune(2, take=take).samples for take in range(4)]
    start = sum(map(len, takes[:2])) / SAMPLE_RATE + 20
    found = judge(seconds(takes[2], 20, 35), np.concatenate(takes)).alignment
    assert (found.track_start_seconds, found.track_end_seconds) == pytest.approx(
        (start, start + 15), abs=1
    )


def test_a_batch_gives_what_its_tracks_give_alone(recogniser):
    clips = [seconds(tune(n).samples, 0, length) for n, length in ((1, 50), (2, 3), (3, 29))]
    music, (_, frames, vectors) = recogniser.music, recogniser.music.kinds
    recogniser.complete(batch := [as_audio(clip).features for clip in clips])
    for clip, together in zip(clips, batch, strict=True):
        both = together, recogniser.completed(as_audio(clip).features)
        np.testing.assert_allclose(*(music.entries(own[vectors]) for own in both), atol=1e-3)
        np.testing.assert_allclose(*(Frames.unpack(f[frames]).harmony for f in both), atol=0.026)
        weights = np.linalg.norm(music.entries(together[vectors]), axis=1)
        assert ((weights > 0.3) & (weights < 1.001)).all()
