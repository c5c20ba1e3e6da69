import io
import shutil
import subprocess

import av
import pytest
from av.stream import Disposition

from model.audio.reading.containers import CONTAINERS
from model.errors import AudioError
from tests.support.media import add_sound, coded, notes, read, start_of

SONG = notes(1, 4)


@pytest.mark.parametrize(
    ("container", "codec"),
    [
        ("mxf_opatom", "pcm_s24le"),
        ("rm", "ac3"),
        ("nut", "flac"),
        ("wtv", "mp2"),
        ("latm", "aac"),
        ("voc", "pcm_s16le"),
        ("sox", "pcm_s32le"),
        ("ircam", "pcm_s16le"),
    ],
)
def test_containers_of_archives_and_old_downloads(container, codec):
    sound = read(coded(SONG[None], container, codec))
    assert (start_of(SONG, sound), sound.warnings) == (pytest.approx(0, abs=0.05), [])


def test_a_dsdiff_file_from_an_sacd():
    def chunk(name, body):
        return name + len(body).to_bytes(8) + body

    format_ = chunk(b"FS  ", (2822400).to_bytes(4)) + chunk(b"CHNL", b"\0\1C   ")
    properties = chunk(b"PROP", b"SND " + format_ + chunk(b"CMPR", b"DSD \0\0"))
    square_wave = (b"\xee" * 400 + b"\x11" * 400) * 441 * 4  # 441 Hz for 4 s, one bit a sample
    body = chunk(b"FVER", b"\1\5\0\0") + properties + chunk(b"DSD ", square_wave)
    sound = read(chunk(b"FRM8", b"DSD " + body))
    assert sound.seconds == pytest.approx(4, abs=0.01)
    assert sound.samples[1000:-1000] == pytest.approx(sound.samples[1025:-975], abs=0.01)
    assert sound.samples.std() > 0.2


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="PyAV has no DTS encoder")
def test_a_surround_cd_whose_dts_starts_late():
    wav = coded(0 * notes(2, 9), "wav", "pcm_s16le", 44100)
    command = "ffmpeg -v error -f lavfi -i sine=d=4 -ac 2 -strict -2 -f dts -"
    dts = subprocess.run(command.split(), check=True, capture_output=True).stdout
    swapped = bytes(byte for pair in zip(dts[1::2], dts[::2], strict=True) for byte in pair)
    start = wav.index(b"data") + 8 + 100_000
    assert read(wav[:start] + swapped + wav[start + len(swapped) :]).codec == "dts"


def test_no_demuxer_opens_other_files():
    pointing = {"concat", "dash", "hls", "image2", "imf", "lavfi", "mlv", "rtsp", "sdp", "vobsub"}
    assert not pointing & set(CONTAINERS.split(","))


@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile real.ts\n",
        "[playlist]\nFile1={}\n",
        '<asx version="3.0"><entry><ref href="{}"/></entry></asx>',
        'FILE "{}" WAVE\n  TRACK 01 AUDIO\n    INDEX 01 00:00:00\n',
    ],
)
def test_a_file_that_points_elsewhere_is_refused(tmp_path, monkeypatch, text):
    (tmp_path / "real.ts").write_bytes(coded(SONG, "mpegts", "mp2"))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AudioError, match="not an audio or video file"):
        read(text.format(tmp_path / "real.ts").encode())


@pytest.mark.parametrize(
    ("container", "dispositions", "played"),
    [
        ("matroska", [0, Disposition.default], 1),
        ("mp4", [0, 0, Disposition.default], 2),
        ("matroska", [Disposition.default, Disposition.default], 0),
        ("matroska", [Disposition.comment, 0], 1),
        ("mpegts", [Disposition.visual_impaired, 0], 1),
        ("mpegts", [0, 0], 0),
    ],
)
def test_the_sound_that_a_player_chooses(container, dispositions, played):
    content, songs = io.BytesIO(), [notes(seed, 4) for seed in range(len(dispositions))]
    with av.open(content, "w", container) as output:
        writers = [add_sound(output, song, "ac3") for song in songs]
        for stream, disposition in zip(output.streams, dispositions, strict=True):
            stream.disposition = Disposition(disposition)
            stream.metadata["language"] = "eng"
        for write in writers:
            write()
    assert start_of(songs[played], read(content.getvalue())) == pytest.approx(0, abs=0.05)
