from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
import soxr
from scipy.signal import ShortTimeFFT, fftconvolve, get_window

from model.features import extract
from model.matching.memory import MemorySource
from model.signals.base import Evidence, Pair
from model.signals.passage import Alignment
from model.signals.peaks.settings import PeakSettings, Search
from model.signals.peaks.signal import Peaks
from model.synthetic.perform import Reading
from model.units import SAMPLE_RATE
from tests.support.music import ABSENT, TUNES, seconds, tune

PEAKS = Peaks()


def features_of(samples, query=True):
    return extract([samples], PEAKS.extractors(query))


def source_of(*tracks):
    return MemorySource([features_of(samples, query=False) for samples in tracks])


@pytest.fixture(scope="module")
def source():
    """Tune n is track n - 1."""
    return source_of(*(tune(number).samples for number in TUNES))


def heard(samples, source, query=True):
    return PEAKS.recordings(PEAKS.prepare(features_of(samples, query)), source)


def edges(passage):
    return passage.points()[[0, -1]].T.ravel().tolist()


def in_a_noisy_room(samples, snr_db):
    rng = np.random.default_rng(0)
    room = rng.normal(size=4000) * np.logspace(0, -3, 4000)
    echoing = samples + fftconvolve(samples, room / np.linalg.norm(room))[: len(samples)]
    return echoing + rng.normal(0, echoing.std() * 10 ** (-snr_db / 20), len(samples))


def altered(samples, tempo, semitones):
    """Stretched by a phase vocoder, and then resampled."""
    pitch = 2 ** (semitones / 12)
    if abs(tempo / pitch - 1) > 1e-6:
        transform = ShortTimeFFT(get_window("hann", 512), 128, SAMPLE_RATE)
        spectra = transform.stft(samples)
        places = np.arange(0, spectra.shape[1] - 1, tempo / pitch).astype(int)
        turns = np.angle(spectra[:, places + 1] * spectra[:, places].conj())
        phases = np.angle(spectra[:, :1]) + turns.cumsum(1) - turns
        samples = transform.istft(abs(spectra[:, places]) * np.exp(1j * phases))
    return soxr.resample(samples, pitch * SAMPLE_RATE, SAMPLE_RATE)


def over_drums(samples, loop_seconds, level):
    """Every hit of the loop is its own, as a drummer's are."""
    rng, beat = np.random.default_rng(0), SAMPLE_RATE // 4
    hits = rng.normal(size=(4 * loop_seconds, beat)) * np.exp(-np.arange(beat) / 500)
    drums = np.resize(hits.ravel(), len(samples))
    return samples + drums * level * samples.std() / drums.std()


@pytest.mark.parametrize("length", [5, 10])
def test_most_of_18_clips_from_a_noisy_room_are_named_and_placed(source, length):
    """The noise is as loud as the music, and drowns the quietest bars."""
    named = 0
    for number, start in product(TUNES, (10, 20, 30)):
        clip = seconds(tune(number).samples, start, start + length)
        for track, found in heard(in_a_noisy_room(clip, 0), source).items():
            passage = found.passages[0]
            offset = passage.track_start_seconds - passage.query_start_seconds
            assert (track, offset) == (number - 1, pytest.approx(start, abs=0.1))
            assert (passage.key_shift_semitones, passage.tempo_ratio) == (0, 1)
            named += 1
    assert named >= {5: 15, 10: 17}[length]


@pytest.mark.parametrize(
    ("tempo", "semitones"), [(2 ** (3 / 12), 3), (0.8, 0), (1.01, 0), (1, 7), (1, -7), (1.2, -2)]
)
def test_a_changed_tempo_or_pitch_is_told_truly(source, tempo, semitones):
    found = heard(altered(seconds(tune(2).samples, 15, 30), tempo, semitones), source)
    assert list(found) == [1]
    (passage,) = found[1].passages
    assert passage.key_shift_semitones == semitones
    assert passage.tempo_ratio == pytest.approx(tempo, rel=0.005)
    assert edges(passage) == pytest.approx([0, 15 / tempo, 15, 30], abs=0.7)


@pytest.mark.parametrize("query", [True, False], ids=["file", "stored"])
def test_an_edit_has_every_passage(source, query):
    one, other = tune(1).samples, tune(ABSENT).samples
    edit = np.concatenate([seconds(one, 30, 45), seconds(other, 10, 18), seconds(one, 5, 15)])
    longer, shorter = heard(edit, source, query)[0].passages
    assert edges(longer) == pytest.approx([0, 15, 30, 45], abs=0.7)
    assert edges(shorter) == pytest.approx([23, 33, 5, 15], abs=0.7)


def test_a_passage_ends_where_the_track_falls_silent():
    samples = seconds(tune(1).samples, 0, 30)
    muted = samples * (np.arange(len(samples)) < 15 * SAMPLE_RATE)
    (passage,) = heard(samples, source_of(muted))[0].passages
    assert passage.query_end_seconds == pytest.approx(15, abs=0.7)


@pytest.mark.parametrize("query", [True, False], ids=["file", "stored"])
@pytest.mark.parametrize("number", TUNES)
def test_another_take_in_the_same_key_and_tempo_is_not_the_recording(source, number, query):
    take = tune(number, Reading(freedom=0), take=1).samples
    assert heard(take, source, query) == heard(seconds(take, 20, 30), source, query) == {}


@pytest.mark.parametrize(("loop_seconds", "level"), [(2, 0.5), (2, 2), (8, 1), (8, 3)])
def test_another_song_on_the_same_drum_loop_is_not_the_recording(loop_seconds, level):
    ours, theirs = (
        over_drums(seconds(tune(n).samples, 0, 40), loop_seconds, level) for n in (1, 2)
    )
    source = source_of(ours)
    assert heard(theirs, source) == heard(seconds(theirs, 11, 21), source) == {}
    assert heard(theirs, source, query=False) == {}
    assert list(heard(seconds(ours, 11, 21), source)) == [0]


def test_every_copy_of_a_recording_is_found():
    samples = seconds(tune(1).samples, 0, 40)
    copies = MemorySource([features_of(samples, query=False)] * 12)
    assert sorted(heard(samples, copies)) == list(range(12))


def test_a_claim_of_another_signal_is_settled_where_the_track_has_peaks(source):
    query = PEAKS.prepare(features_of(seconds(tune(1).samples, 10, 40)))
    query.heard = {}  # as if the index lagged behind
    claim = Evidence(same_recording=True, passages=lambda: [Alignment(0, 30, 10, 40, 0, 1)])
    pairs = [Pair(track, evidence={"music": claim}) for track in range(3)]
    found = PEAKS.examine(query, pairs, MemorySource([*source.tracks[:2], {}]))
    assert {track: evidence.same_recording for track, evidence in found.items()} == {
        0: True,
        1: False,
    }


def test_a_clean_copy_takes_a_glance_and_a_noisy_one_a_close_look(source, monkeypatch):
    counts, lookup = [], MemorySource.lookup

    def counting(self, signal, hashes, most_hits):
        counts[-1] += len(hashes)
        return lookup(self, signal, hashes, most_hits)

    monkeypatch.setattr(MemorySource, "lookup", counting)
    clip = seconds(tune(2).samples, 5, 35)
    for samples in (clip, in_a_noisy_room(clip, 0)):
        counts.append(0)
        assert list(heard(samples, source)) == [1]
    assert counts[0] < counts[1] / 5


def test_a_glance_does_not_overlook_a_record_under_another(source):
    thorough = Peaks(PeakSettings(search=Search(clear_share=2)))
    found = Counter()
    for first, second in pairwise(TUNES):
        over, under = (seconds(tune(number).samples, 5, 35) for number in (first, second))
        for gain in (1, 0.5, 0.25):
            features = features_of(over / over.std() + gain * under / under.std())
            for signal in (PEAKS, thorough):
                found[signal] += second - 1 in signal.recordings(signal.prepare(features), source)
    assert found[PEAKS] == found[thorough] >= 5
