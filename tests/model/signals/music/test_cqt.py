import librosa
import numpy as np
import pytest
import soxr

from model.signals.music.cqt import pooled_cqt
from model.signals.music.stored_cqt import pack, unpack
from model.units import SAMPLE_RATE
from tests.support.music import streamed_cqt, tune


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("kind", ["music", "noise"])
def test_is_within_a_third_of_a_percent_of_librosa(kind):
    if kind == "music":
        samples = soxr.resample(tune(1).samples, SAMPLE_RATE, 22050)
    else:
        samples = np.random.default_rng(0).normal(size=200_003).astype(np.float32)
    hops = abs(librosa.cqt(samples, sr=22050, hop_length=512, n_bins=84)).T
    expected = hops[: len(hops) // 5 * 5].reshape(-1, 5, 84).mean(1)

    found = pooled_cqt(soxr.resample(samples, 22050, SAMPLE_RATE))

    assert found.shape == expected.shape
    assert error(found, expected) < 0.003


@pytest.mark.parametrize(("hz", "expected_bin"), [(32.7, 0), (440, 45), (3951, 83)])
def test_a_tone_peaks_in_its_bin(hz, expected_bin):
    tone = np.sin(2 * np.pi * hz * np.arange(3 * SAMPLE_RATE) / SAMPLE_RATE).astype(np.float32)
    assert pooled_cqt(tone).mean(0).argmax() == expected_bin


@pytest.mark.parametrize("gain", [1e-6, 1, 1e4])
def test_storage_keeps_the_spectrum_at_any_level(gain):
    cqt = pooled_cqt(tune(1).samples * gain)
    stored = pack(cqt).tobytes()
    assert len(stored) == 86 * len(cqt)
    assert error(unpack(stored), cqt) < 0.004


def test_storage_keeps_silence():
    assert not unpack(pack(np.zeros((4, 84), np.float32))).any()


def test_streaming_gives_the_same_transform():
    samples = np.concatenate([tune(number).samples for number in range(1, 6)])
    streamed, whole = streamed_cqt(np.array_split(samples, 333)), pooled_cqt(samples)
    assert streamed.shape == whole.shape
    assert max(map(error, streamed, whole, strict=True)) < 0.001
