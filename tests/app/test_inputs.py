"""Files as people really have them, through the indexer, the command line and HTTP."""

import io
import json
from fractions import Fraction

import av
import numpy as np
import pytest
import soxr

from model.synthetic.non_music import speech
from model.synthetic.tunes import write_wav
from model.units import SAMPLE_RATE
from tests.support.media import coded, id3v2, with_hole
from tests.support.music import all_tracks, encode, seconds, tune
from tests.support.service import post_file, samesong

SONG = 2
CODED = {
    "a.mp3": ("libmp3lame", {}),
    "aac.m4a": ("aac", {}),
    "alac.m4a": ("alac", {}),
    "192 kHz.flac": ("flac", {"rate": 192000}),
    "a.ogg": ("libopus", {"rate": 24000}),
    "a.opus": ("libopus", {"rate": 48000}),
    "browser.webm": ("libopus", {"rate": 48000, "live": "1", "gains": [0.5]}),
    "5.1.mkv": ("ac3", {"rate": 48000, "gains": [1] * 6}),
    "a.wma": ("wmav2", {}),
    "24 bit.aiff": ("pcm_s24be", {}),
    "8 bit.wav": ("pcm_u8", {"rate": 8000, "gains": [1]}),
    "quiet.wav": ("pcm_f32le", {"gains": [1e-5, 1e-5]}),
    "clipped.wav": ("pcm_s16le", {"gains": [8, 8]}),
    "inverted.wav": ("pcm_s16le", {"gains": [1, -1]}),
    "one channel.wav": ("pcm_s16le", {"gains": [0, 1]}),
    "Été 歌 песня.MP3": ("libmp3lame", {"rate": 32000}),
    "flac in truth.mp3": ("flac", {"container": "flac"}),
}
UNUSABLE = {
    "empty.mp3": "the file is empty",
    "text.mp3": "not an audio or video file",
    "image.mp3": "not an audio or video file",
    "playlist.mp3": "not an audio or video file",
    "mute.mp4": "has no sound",
    "short.wav": "too short to judge",
}
NO_SONG = ("silence.wav", "hiss.wav", "tone.wav", "speech.wav")


def with_picture(path, sound, codec):
    """A video, or cover art, as the first stream."""
    with av.open(str(path), "w", "mp4") as output, av.open(str(sound)) as source:
        picture = output.add_stream(
            codec, 1, width=32, height=32, pix_fmt="yuvj420p" if codec == "mjpeg" else "yuv420p"
        )
        if codec == "mjpeg":
            picture.disposition = av.stream.Disposition.attached_pic
        copy = (
            output.add_stream_from_template(source.streams.audio[0])
            if path.stem != "mute"
            else None
        )
        frame = av.VideoFrame(32, 32, picture.cctx.pix_fmt)
        frame.pts, frame.time_base = 0, Fraction(1)
        output.mux(picture.encode(frame) + picture.encode(None))
        for packet in source.demux():
            if copy and packet.size:
                packet.stream = copy
                output.mux(packet)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("ordinary"), np.random.default_rng(0)
    song = seconds(tune(SONG, take=1).samples, 5, 50)
    for name, (codec, options) in CODED.items():
        encode(folder / name, song, codec, **options)
    bare = {"id3v2_version": "0", "write_xing": "0"}
    first, second = (
        encode(folder / "part.mp3", half, "libmp3lame", rate, **bare).read_bytes()
        for half, rate in zip(np.array_split(song, 2), (44100, 32000), strict=True)
    )
    (folder / "part.mp3").rename(folder / "rate changes.mp3").write_bytes(first + second)
    latin = b"ID3\3\0\0\0\0\0\x0fTIT2\0\0\0\5\0\0\0Caf\xe9"
    (folder / "latin.mp3").write_bytes(latin + first)
    (folder / "broken tags.mp3").write_bytes(
        b"ID3\3\0\0\0\0\0\x20" + rng.bytes(32) + second + first
    )
    for name, codec in (("video.mp4", "mpeg4"), ("mute.mp4", "mpeg4"), ("art.m4a", "mjpeg")):
        with_picture(folder / name, encode(folder / "part.m4a", song * rng.random(), "aac"), codec)
    damaged = bytearray((folder / "part.m4a").read_bytes())
    damaged[50_000:52_000] = rng.bytes(2000)
    (folder / "part.m4a").rename(folder / "damaged.m4a").write_bytes(damaged)
    whole = (folder / "192 kHz.flac").read_bytes()
    (folder / "cut off.flac").write_bytes(whole[: len(whole) * 3 // 4])
    write_wav(folder / "quarter-tone.wav", soxr.resample(song, 2 ** (1 / 24), 1))
    write_wav(folder / "after talk.wav", np.concatenate([speech(rng, 370 * SAMPLE_RATE) / 5, song]))

    times = np.arange(30 * SAMPLE_RATE) / SAMPLE_RATE
    sounds = (
        0 * times,
        rng.normal(0, 0.1, len(times)),
        np.sin(2764 * times),
        speech(rng, len(times)),
    )
    for name, sound in zip(NO_SONG, sounds, strict=True):
        write_wav(folder / name, sound)
    write_wav(folder / "short.wav", seconds(song, 0, 1))
    (folder / "empty.mp3").touch()
    (folder / "text.mp3").write_text("Dear reader.\n" * 99)
    (folder / "image.mp3").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(500))
    (folder / "playlist.mp3").write_text(f"#EXTM3U\n#EXTINF:45,\n{folder / 'a.mp3'}\n")
    return folder


def check_answer(name, answer):
    if name in UNUSABLE:
        assert UNUSABLE[name] in answer["detail"]
        return
    matches = [candidate for candidate in answer["candidates"] if candidate["is_match"]]
    assert [match["track"]["id"] for match in matches] == ([] if name in NO_SONG else [SONG]), name
    assert all(0 <= candidate["confidence"] <= 1 for candidate in answer["candidates"])
    if name in ("damaged.m4a", "cut off.flac"):
        assert answer["query"]["warnings"]
    if name == "after talk.wav":
        found = matches[0]["alignment"]
        assert (found["query_start_seconds"], found["track_start_seconds"]) == pytest.approx(
            (370, 5), abs=2
        )


def test_through_http(client, folder):
    for path in folder.iterdir():
        response = post_file(client, "/identify", path)
        assert response.status_code == (422 if path.name in UNUSABLE else 200), path.name
        check_answer(path.name, response.json())
    nameless = client.post(
        "/identify", files={"file": io.BytesIO((folder / "aac.m4a").read_bytes())}
    )
    check_answer("", nameless.json())


def test_a_song_is_found_where_a_player_has_it(client):
    song = seconds(tune(SONG, take=1).samples, 5, 30)
    lead = np.random.default_rng(0).normal(0, 0.01, 20 * SAMPLE_RATE).astype(np.float32)
    both = np.concatenate([lead, song])
    files = {
        "chain": coded(lead, "ogg", "vorbis") + coded(song, "ogg", "vorbis", 22050),
        "dropout": coded(both, "matroska", "flac", move=lambda t: None if 5 < t < 15 else t),
        "hole": with_hole(coded(both, "mpegts", "mp2"), 0.1, 0.4),
        "tag in front": id3v2(TIT2="x") + coded(both, "aiff", "pcm_s16be"),
        "inverted pair": coded(np.outer([0, 0, 1, -1], both), "flac", "flac"),
    }
    for name, content in files.items():
        answer = client.post("/identify", files={"file": content}).json()
        best = answer["candidates"][0]
        found = best["alignment"]
        assert (best["track"]["id"], best["is_match"]) == (SONG, True), name
        shift = found["query_start_seconds"] - found["track_start_seconds"]
        assert shift == pytest.approx(15, abs=1), name
        assert bool(answer["query"]["warnings"]) == (name in ("dropout", "hole")), name


def test_through_the_command_line(catalogue, folder):
    lines = samesong("identify", folder, "--json", status=1).stdout.splitlines()
    assert len(lines) == len(list(folder.iterdir()))
    for answer in map(json.loads, lines):
        check_answer(answer["file"].removeprefix(f"{folder}/"), answer)


def test_through_the_indexer(client, catalogue, folder):
    done = samesong("index", folder)

    for name, cause in UNUSABLE.items():
        assert any(name in line and cause in line for line in done.stderr.splitlines())
    titles = {
        track.filename: track.title for track in all_tracks(catalogue).values() if track.id > 6
    }
    assert set(titles) == {path.name for path in folder.iterdir()} - set(UNUSABLE)
    assert [titles[name] for name in ("latin.mp3", "broken tags.mp3", "art.m4a")] == [
        "Café",
        "broken tags",
        "art",
    ]
    candidates = client.get(f"/tracks/{SONG}/versions?limit=100").json()["candidates"]
    assert {c["track"]["filename"] for c in candidates if c["is_match"]} == set(titles) - set(
        NO_SONG
    )
