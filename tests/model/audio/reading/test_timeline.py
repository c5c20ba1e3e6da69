"""Sound stays at the time where a player has it, and a warning says how much is lost."""

import io
import re
from fractions import Fraction
from functools import cache

import av
import numpy as np
import pytest

from model.errors import AudioTooLongError
from model.units import SAMPLE_RATE
from tests.support.media import add_sound, coded, id3v1, id3v2, notes, read, start_of, with_hole

SONG = notes(1, 16)
SMALL_PIECES = {
    "matroska": {"cluster_time_limit": "500"},
    "ogg": {"page_duration": "200000"},
    "ipod": {"movflags": "empty_moov", "frag_duration": "500000"},  # a fragmented MP4
}
KINDS = [
    ("mpegts", "mp2"),
    ("mpegts", "ac3"),
    ("vob", "mp2"),
    ("mp3", "libmp3lame"),
    ("adts", "aac"),
    ("ac3", "ac3"),
    ("flac", "flac"),
    ("ogg", "libopus"),
    ("ogg", "flac"),
    ("matroska", "flac"),
    ("mp4", "aac"),
    ("ipod", "aac"),
    ("asf", "wmav2"),
    ("avi", "ac3"),
    ("flv", "aac"),
    ("wv", "wavpack"),
]


@cache
def whole(container, codec):
    return coded(SONG, container, codec, options=SMALL_PIECES.get(container))


def lost_seconds(sound):
    (warning,) = sound.warnings
    return float(re.match(r"([\d.]+) s of sound is missing", warning)[1])


@pytest.mark.parametrize(("container", "codec"), KINDS)
def test_a_whole_file_has_no_gap(container, codec):
    sound = read(whole(container, codec))
    assert (start_of(SONG, sound), sound.warnings) == (pytest.approx(0, abs=0.06), [])


@pytest.mark.parametrize("noise", [False, True])
@pytest.mark.parametrize(("container", "codec"), KINDS)
def test_reading_goes_on_after_a_hole(container, codec, noise):
    sound = read(with_hole(whole(container, codec), 0.2, 0.55, noise))
    assert start_of(SONG, sound) == pytest.approx(0, abs=0.1)
    silent_seconds = np.mean(sound.samples == 0) * sound.seconds
    assert sound.samples.std() < 0.3
    assert 5 < lost_seconds(sound) < 7
    assert lost_seconds(sound) == pytest.approx(silent_seconds, abs=0.6)


@pytest.mark.parametrize(
    ("container", "codec"),
    [("matroska", "flac"), ("mp4", "alac"), ("mpegts", "mp2"), ("flv", "aac"), ("asf", "wmav2")],
)
def test_a_dropout_keeps_its_length(container, codec):
    sound = read(coded(SONG, container, codec, move=lambda time: time + 12 * (time > 3)))
    assert start_of(SONG, sound) == pytest.approx(12, abs=0.2)
    assert start_of(SONG[: 3 * SAMPLE_RATE], sound) == pytest.approx(0, abs=0.06)
    assert lost_seconds(sound) == pytest.approx(12, abs=0.2)
    assert "at 3 s" in sound.warnings[0]


def test_short_dropouts_add_up():
    sound = read(coded(SONG, "matroska", "mp2", move=lambda t: None if t % 1 > 0.9 else t))
    assert sound.seconds == pytest.approx(16, abs=0.5)
    assert "places from" in sound.warnings[0]


def test_a_clock_that_starts_late_or_jitters_is_no_gap():
    rng = np.random.default_rng(0)
    content = coded(SONG, "matroska", "flac", move=lambda t: t + 5000 + rng.uniform(0, 0.09))
    sound = read(content, 6000)
    assert (start_of(SONG, sound), sound.warnings) == (0, [])


@pytest.mark.parametrize("second_clock", [0, 7200])
def test_joined_broadcasts_follow_each_other(second_clock):
    first = coded(notes(2), "mpegts", "mp2", move=lambda time: time + 100)
    sound = read(first + coded(SONG, "mpegts", "mp2", move=lambda time: time + second_clock))
    assert (start_of(SONG, sound), sound.warnings) == (pytest.approx(8, abs=0.06), [])


def test_one_garbled_timestamp_is_no_gap():
    content = bytearray(whole("flv", "aac"))
    with av.open(io.BytesIO(content)) as container:
        packet = list(container.demux())[100]
    content[packet.pos + 4] += 1  # 65 s later
    sound = read(bytes(content))
    assert (start_of(SONG, sound), sound.warnings) == (pytest.approx(0, abs=0.06), [])


def test_a_gap_counts_towards_the_limit():
    with pytest.raises(AudioTooLongError):
        read(coded(SONG, "mpegts", "mp2", move=lambda time: time + 500 * (time > 3)), 100)


def test_sound_that_starts_after_the_picture():
    content = io.BytesIO()
    with av.open(content, "w", "matroska") as output:
        picture = output.add_stream("mpeg4", 1, width=32, height=32)
        write = add_sound(output, SONG, "flac", move=lambda time: time + 4)
        frame = av.VideoFrame(32, 32, "yuv420p")
        frame.pts, frame.time_base = 0, Fraction(1)
        output.mux(picture.encode(frame) + picture.encode(None))
        write()
    sound = read(content.getvalue())
    assert (start_of(SONG, sound), sound.warnings) == (pytest.approx(4, abs=0.01), [])


@pytest.mark.parametrize(("container", "codec"), [("mp3", "libmp3lame"), ("adts", "aac")])
def test_the_tags_of_joined_files_are_no_gap(container, codec):
    picture = np.random.default_rng(0).bytes(200_000)
    first, second = (
        id3v2(picture, TIT2="x") + coded(song, container, codec) + id3v1("x")
        for song in (notes(2), SONG)
    )
    sound = read(first + second)
    assert (start_of(SONG, sound), sound.warnings) == (pytest.approx(8, abs=0.25), [])


@pytest.mark.parametrize(
    ("container", "codec", "warning"),
    [
        ("wav", "pcm_s16le", "only 8 s of the stated 16 s"),
        ("caf", "pcm_s16be", "only 8 s of the stated 16 s"),
        ("matroska", "flac", "only 8 s of the stated 16 s"),
        ("mp3", "libmp3lame", "only 8 s of the stated 16 s"),
        ("avi", "ac3", "only 8 s of the stated 16 s"),
        ("ogg", "flac", "cut off or damaged after 8 s"),
    ],
)
def test_a_cut_off_file_says_so(container, codec, warning):
    content = whole(container, codec)
    (said,) = read(content[: len(content) // 8 * 4]).warnings
    assert warning in said


@pytest.mark.parametrize(("container", "codec"), [("mpegts", "mp2"), ("ac3", "ac3")])
def test_an_unfinished_download_with_no_stated_length(container, codec):
    (warning,) = read(with_hole(whole(container, codec), 0.5, 1)).warnings
    assert re.search(r"after 8 s; about (7\.[6-9]|8\.[0-4]) s could not be decoded", warning)
