import errno
import io
import os
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile

from model.audio.playable import write_playable
from model.units import SAMPLE_RATE
from tests.support.media import coded, notes, read, start_of, with_hole

SONG, OTHER = notes(1), notes(2, 5)


def played(content, tmp_path, span=None):
    assert write_playable(io.BytesIO(content), 60, tmp_path / "out", span) == read(content).digest
    flac = (tmp_path / "out").read_bytes()
    assert flac.startswith(b"fLaC")
    assert b"private" not in flac
    return read(flac)


def many_channels():
    content = io.BytesIO()
    wavfile.write(content, SAMPLE_RATE, np.outer(SONG, np.ones(11, np.float32)))
    return content.getvalue()


SOURCES = {
    "wma": lambda: coded(SONG, "asf", "wmav2", 44100, {"title": "private"}),
    "96 kHz": lambda: coded(SONG, "aiff", "pcm_s24be", 96000, {"title": "private"}),
    "dropout": lambda: coded(SONG, "matroska", "flac", move=lambda time: time + 9 * (time > 2)),
    "hole": lambda: with_hole(coded(SONG, "mpegts", "mp2"), 0.1, 0.6),
    "chain": lambda: coded(OTHER, "ogg", "libopus") + coded(SONG[None], "ogg", "flac", 8000),
    "11 channels": many_channels,
}


@pytest.mark.parametrize("source", SOURCES)
def test_playback_has_the_times_of_the_analysis(tmp_path, source):
    content = SOURCES[source]()
    analysed, playback = read(content), played(content, tmp_path)
    assert playback.seconds == pytest.approx(analysed.seconds, abs=0.002)
    assert start_of(SONG, playback) == pytest.approx(start_of(SONG, analysed), abs=0.002)


@pytest.mark.parametrize(("span", "seconds"), [((2.5, 7.2), 4.7), ((4, 99), 4), ((0, 7.2), 7.2)])
def test_a_span_is_cut_to_the_sample(tmp_path, span, seconds):
    playback = played(coded(SONG, "flac", "flac"), tmp_path, span)
    assert playback.seconds == pytest.approx(seconds, abs=1e-5)
    assert start_of(SONG, playback) == pytest.approx(-span[0], abs=1e-4)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_not_the_fault_of_the_file():
    with pytest.raises(OSError) as raised:
        write_playable(io.BytesIO(coded(SONG, "flac", "flac")), 60, Path("/dev/full"))
    assert raised.value.errno == errno.ENOSPC
