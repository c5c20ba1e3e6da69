import errno
import hashlib
import io

import av
import numpy as np
import pytest
from scipy.io import wavfile

from model.audio.reading.stream import open_sound
from model.errors import AudioError, AudioTooLongError
from model.signals.music.cqt import pooled_cqt
from model.synthetic.tunes import write_wav
from model.units import SAMPLE_RATE
from tests.support.media import coded, notes, read
from tests.support.music import cqt_of, decoded, encode, seconds, tune


@pytest.fixture(scope="module")
def samples():
    return seconds(tune(1).samples, 0, 12)


def likeness(audio, samples):
    """The correlation of the two spectra. Codecs add a short delay, which pooling hides."""
    first, second = (
        cqt[:96].reshape(-1, 4, 84).mean(1) for cqt in (cqt_of(audio), pooled_cqt(samples))
    )
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp3", "libmp3lame", {}),
        ("a.m4a", "aac", {}),
        ("a.m4a", "alac", {}),
        ("a.aac", "aac", {}),
        ("a.flac", "flac", {"rate": 192000}),
        ("a.opus", "libopus", {"rate": 48000}),
        ("a.webm", "libopus", {"rate": 48000, "live": "1"}),
        ("a.mkv", "ac3", {"rate": 48000, "gains": [1] * 6}),
        ("a.wma", "wmav2", {}),
        ("a.aiff", "pcm_s24be", {}),
        ("a.wav", "pcm_u8", {"rate": 8000, "gains": [1]}),
        ("a.wav", "pcm_f32le", {"gains": [1e-5, 1e-5]}),
        ("a.wav", "pcm_f32le", {"gains": [32768, 32768]}),
        ("a.wav", "pcm_s16le", {"gains": [1, -1]}),
        ("a.wav", "pcm_s16le", {"gains": [0, 1]}),
    ],
)
def test_formats_give_the_same_sound(tmp_path, samples, name, codec, options):
    path = encode(tmp_path / name, samples, codec, **options)
    audio = decoded(path.rename(tmp_path / "wrong name: é.TXT"))
    assert audio.duration_seconds == pytest.approx(12, abs=0.15)
    assert likeness(audio, samples) > 0.98
    assert audio.warnings == []


def test_a_rate_that_changes_in_mid_file(tmp_path, samples):
    bare = {"id3v2_version": "0", "write_xing": "0"}
    parts = [
        encode(tmp_path / "1.mp3", seconds(samples, 0, 6), "libmp3lame", 44100, **bare),
        encode(tmp_path / "2.mp3", seconds(samples, 6, 12), "libmp3lame", 32000, [1], **bare),
    ]
    audio = decoded(bytes(b"".join(part.read_bytes() for part in parts)))
    assert audio.duration_seconds == pytest.approx(12, abs=0.2)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_samples_that_are_not_numbers_become_silence(tmp_path, samples):
    content = bytearray(encode(tmp_path / "a.wav", samples, "pcm_f32le").read_bytes())
    content[-4000:-3988] = np.array([np.nan, np.inf, 1e38], np.float32).tobytes()
    assert likeness(decoded(bytes(content)), samples) > 0.98


def test_a_cut_off_download_is_used_and_says_so(tmp_path, samples):
    content = encode(tmp_path / "a.flac", samples, "flac").read_bytes()
    audio = decoded(bytes(content[: len(content) // 2]))
    assert 4 < audio.duration_seconds < 8
    assert "of the stated 12 s" in audio.warnings[-1]


def test_damaged_packets_are_passed_over(tmp_path, samples):
    content = bytearray(encode(tmp_path / "a.m4a", samples, "aac").read_bytes())
    content[50_000:52_000] = np.random.default_rng(0).bytes(2000)
    audio = decoded(bytes(content))
    assert audio.duration_seconds == pytest.approx(12, abs=0.05)
    assert "0.2 s of sound is missing or damaged at 4 s" in audio.warnings[0]


def test_tags_do_not_change_the_digest(tmp_path, samples):
    plain = decoded(encode(tmp_path / "a.mp3", samples, "libmp3lame"))
    tagged = decoded(encode(tmp_path / "b.mp3", samples, "libmp3lame", tags={"title": "Été"}))
    other = decoded(encode(tmp_path / "c.mp3", samples[::-1], "libmp3lame"))
    assert tagged.tags["title"] == "Été"
    assert plain.digest == tagged.digest != other.digest


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Dear reader, this is no music.\n" * 50, "not an audio or video file"),
        (b"\x89PNG\r\n\x1a\n" + bytes(500), "not an audio or video file"),
        (b"#EXTM3U\n#EXTINF:12,\nreal.wav\n", "not an audio or video file"),
        (b"ffconcat version 1.0\nfile real.wav\n", "not an audio or video file"),
    ],
)
def test_other_files_are_refused_with_the_cause(tmp_path, monkeypatch, samples, content, cause):
    write_wav(tmp_path / "real.wav", samples)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AudioError, match=cause):
        decoded(bytes(content))


def test_a_video_without_sound(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as output:
        stream = output.add_stream("mpeg4", 10, width=32, height=32)
        output.mux(stream.encode(av.VideoFrame(32, 32, "yuv420p")) + stream.encode(None))
    with pytest.raises(AudioError, match="has no sound"):
        decoded(tmp_path / "a.mp4")


def test_an_unknown_codec(tmp_path, samples):
    content = bytearray(write_wav(tmp_path / "a.wav", samples).read_bytes())
    content[20:22] = b"\x77\x77"
    with pytest.raises(AudioError, match="codec that cannot be decoded"):
        decoded(bytes(content))


def test_length_limits(tmp_path, samples):
    exact = write_wav(tmp_path / "exact.wav", seconds(samples, 0, 3))
    assert decoded(exact, 3).duration_seconds == 3
    with pytest.raises(AudioError, match=r"too short to judge: 1\.0 s"):
        decoded(write_wav(tmp_path / "short.wav", seconds(samples, 0, 1)))
    with pytest.raises(AudioTooLongError, match="limit of 10 seconds"):
        decoded(write_wav(tmp_path / "long.wav", samples), 10)


def test_more_channels_than_a_frame_has_planes(samples):
    content = io.BytesIO()
    wavfile.write(content, SAMPLE_RATE, np.outer(samples, np.ones(12)).astype(np.float32))
    assert likeness(decoded(content.getvalue()), samples) > 0.99


def test_tags_can_be_read_before_the_limit_is_set():
    with open_sound(io.BytesIO(coded(notes(1), "flac", "flac", tags={"title": "A"})), 60) as sound:
        assert sound.tags() == {"title": "A"}
        sound.limit(8)
        assert sum(map(len, sound.samples())) == 8 * SAMPLE_RATE
        with pytest.raises(AudioTooLongError):
            sound.limit(5)


def test_too_many_channels():
    content = io.BytesIO()
    wavfile.write(content, 8000, np.ones((4 * 8000, 65), np.int16))
    with pytest.raises(AudioError, match="more than 64 channels"):
        decoded(content.getvalue())


def test_a_rate_too_low_for_music():
    content = io.BytesIO()
    wavfile.write(content, 1, np.ones(3000, np.int16))
    with pytest.raises(AudioError, match="1 Hz cannot hold music"):
        decoded(content.getvalue())


@pytest.mark.parametrize(
    ("container", "codec"),
    [("wav", "pcm_s16le"), ("mp3", "libmp3lame"), ("adts", "aac"), ("avi", "ac3"), ("ogg", "flac")],
)
def test_the_digest_that_catalogues_hold(container, codec):
    content = coded(notes(1), container, codec)
    with av.open(io.BytesIO(content)) as opened:
        packets = b"".join(map(bytes, opened.demux()))
    assert read(content).digest == hashlib.sha256(b"48000 2" + packets).hexdigest()


@pytest.mark.parametrize(
    ("container", "codec", "name", "bit_rate"),
    [("mp3", "libmp3lame", "mp3", 128_000), ("wav", "pcm_s24le", "pcm_s24le", 2_304_000)],
)
def test_the_codec_and_its_bit_rate(container, codec, name, bit_rate):
    sound = read(coded(notes(1), container, codec, tags={"comment": "long " * 10_000}))
    assert (sound.codec, sound.bit_rate) == (name, pytest.approx(bit_rate, rel=0.01))


@pytest.mark.parametrize(
    ("container", "codec"),
    [("wav", "pcm_u8"), ("wav", "pcm_alaw"), ("mp3", "libmp3lame"), ("ogg", "libopus")],
)
def test_a_silent_file_says_so(container, codec):
    assert read(coded(0 * notes(1), container, codec)).warnings == ["the file is silent"]
    assert read(coded(np.append(0 * notes(1), notes(1, 1)), container, codec)).warnings == []


@pytest.mark.parametrize("good_bytes", [0, 1_200_000])
def test_a_disk_that_fails_is_named(good_bytes):
    class Failing(io.BytesIO):
        def read(self, size):
            if good_bytes <= self.tell() < 1_400_000:
                raise OSError(errno.EIO, "Input/output error")
            return super().read(size)

    file = Failing(coded(notes(1), "wav", "pcm_s16le"))
    with pytest.raises(AudioError, match="cannot be read: Input/output"), open_sound(file, 60) as s:
        list(s.samples())


@pytest.mark.parametrize("error", [TypeError(), OSError(errno.ENOSPC, "full"), av.BugError(1, "")])
def test_an_error_of_ours_is_not_the_fault_of_the_file(error):
    with pytest.raises(type(error)), open_sound(io.BytesIO(coded(notes(1), "ac3", "ac3")), 60):
        raise error
