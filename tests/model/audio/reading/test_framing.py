"""Chained Ogg streams, headers that state too little, and tags in front of a format."""

import re

import numpy as np
import pytest

from tests.support.media import coded, id3v1, id3v2, notes, read, start_of, with_hole

SONG, OTHER = notes(1), notes(2, 5)


def pages(ogg):
    return [b"OggS" + page for page in ogg.split(b"OggS")[1:]]


def headers(ogg):
    return b"".join(page for page in pages(ogg) if page[6:14] == bytes(8))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("vorbis", 44100), ("vorbis", 44100)),
        (("vorbis", 44100), ("vorbis", 22050)),
        (("libopus", 48000), ("vorbis", 32000)),
        (("flac", 44100), ("flac", 8000)),
        (("flac", 96000), ("libopus", 48000)),
    ],
)
def test_each_link_of_a_chain_is_decoded_by_its_own_headers(first, second):
    song = SONG if second[0] == "vorbis" else SONG[None]  # mono, where the encoder can
    links = [coded(OTHER, "ogg", *first, {"title": "First"}), coded(song, "ogg", *second)]
    sound = read(b"".join(links))
    assert start_of(OTHER, sound) == pytest.approx(0, abs=0.05)
    assert start_of(SONG, sound) == pytest.approx(5, abs=0.1)
    assert (sound.tags, sound.warnings) == ({"title": "First"}, [])


def test_links_may_share_a_serial_number():
    same = {"fflags": "bitexact"}
    sound = read(b"".join(coded(song, "ogg", "flac", options=same) for song in (OTHER, SONG)))
    assert start_of(SONG, sound) == 5


@pytest.mark.parametrize("codec", ["vorbis", "libopus", "flac"])
def test_headers_that_come_again(codec):
    ogg = coded(SONG, "ogg", codec)
    plain = read(ogg)
    for again in (headers(ogg) + ogg, pages(ogg)[0] + ogg, ogg + headers(ogg)):
        sound = read(again)
        assert (sound.digest, sound.seconds, sound.warnings) == (plain.digest, plain.seconds, [])
    sound = read(b"".join([*pages(ogg)[:5], headers(ogg), *pages(ogg)[5:]]))
    assert (start_of(SONG, sound), sound.warnings) == (pytest.approx(0, abs=0.1), [])


@pytest.mark.parametrize("codec", ["vorbis", "libopus", "flac"])
def test_a_rip_that_joins_a_stream_late_starts_at_once(codec):
    ogg = coded(SONG, "ogg", codec)
    sound = read(b"".join([headers(ogg), *pages(ogg)[5:]]))
    missed_seconds = int.from_bytes(pages(ogg)[4][6:14], "little") / 48000
    assert (start_of(SONG, sound), sound.warnings) == (pytest.approx(-missed_seconds, abs=0.05), [])


def test_a_link_with_damaged_headers_is_left_out():
    links = [coded(song, "ogg", "libopus") for song in (OTHER, notes(3), SONG)]
    links[1] = links[1].replace(b"OpusHead", bytes(8))
    sound = read(b"".join(links))
    assert start_of(SONG, sound) == pytest.approx(5, abs=0.05)
    assert re.match(r"about [78]\.\d s was left out", sound.warnings[0])


def test_a_hole_in_a_later_link():
    link = with_hole(coded(SONG, "ogg", "flac"), 0.3, 0.31)
    sound = read(coded(OTHER, "ogg", "libopus") + link)
    assert start_of(SONG, sound) == pytest.approx(5, abs=0.05)
    assert re.search("missing or damaged at [78] s", sound.warnings[0])


# Where each format writes the size of its sound: after which mark, how far, and in what form.
SIZES = {
    "wav": (b"data", 4, 4, "little"),
    "rf64": (b"ds64", 16, 8, "little"),
    "w64": (b"data", 16, 8, "little"),
    "aiff": (b"SSND", 4, 4, "big"),
    "caf": (b"data", 4, 8, "big"),
    "au": (b".snd", 8, 4, "big"),
}


def uncompressed(kind):
    codec = "pcm_s16le" if SIZES[kind][3] == "little" else "pcm_s16be"
    if kind == "rf64":
        return coded(SONG, "wav", codec, options={"rf64": "always"})
    return coded(SONG, kind, codec)


def understated(content, kind, missing_bytes):
    mark, offset, width, order = SIZES[kind]
    content = bytearray(content)
    fields = [content.index(mark) + offset] + [4] * (kind in ("wav", "aiff"))
    for field in fields:
        size = int.from_bytes(content[field : field + width], order) - missing_bytes
        content[field : field + width] = size.to_bytes(width, order)
    return bytes(content)


def chunk(name, body, order="little"):
    return name + len(body).to_bytes(4, order) + body + bytes(len(body) % 2)


@pytest.mark.parametrize("missing_seconds", [3, 8])
@pytest.mark.parametrize("kind", SIZES)
def test_sound_past_the_stated_length_is_read(kind, missing_seconds):
    content = uncompressed(kind)
    sound = read(understated(content, kind, missing_seconds * 48000 * 4))
    assert (sound.seconds, sound.warnings) == (pytest.approx(8), [])
    assert sound.digest == read(content).digest


PICTURE = np.random.default_rng(0).bytes(300_001)
TRAILERS = {
    "list": chunk(b"LIST", b"INFO" + chunk(b"INAM", b"Dawn\0")),
    "id3 chunk": chunk(b"id3 ", id3v2(PICTURE, TIT2="Dawn")),
    "id3v2": id3v2(PICTURE, TIT2="Dawn"),
    "two": chunk(b"bext", PICTURE) + id3v1("Dawn"),
}


@pytest.mark.parametrize("missing_bytes", [0, 1_000_000])
@pytest.mark.parametrize("trailer", TRAILERS)
def test_tags_after_the_sound_are_not_sound(trailer, missing_bytes):
    content = uncompressed("wav")
    sound = read(understated(content, "wav", missing_bytes) + TRAILERS[trailer])
    assert (sound.digest, sound.warnings) == (read(content).digest, [])
    if trailer in ("list", "id3 chunk"):
        assert sound.tags["title"] == "Dawn"


@pytest.mark.parametrize(
    "trailer",
    [bytes(500_000), PICTURE[:5000], chunk(b"minf", PICTURE), bytes(9) + TRAILERS["id3v2"]],
    ids=["zeros", "junk", "unknown chunk", "padded tag"],
)
def test_padding_after_the_sound_is_not_sound(trailer):
    content = uncompressed("wav")
    assert read(content + trailer).digest == read(content).digest


@pytest.mark.parametrize(
    ("container", "codec"),
    [
        ("aiff", "pcm_s16be"),
        ("wav", "pcm_s16le"),
        ("flac", "flac"),
        ("mp4", "alac"),
        ("ogg", "libopus"),
        ("asf", "wmav2"),
        ("matroska", "flac"),
        ("wv", "wavpack"),
        ("caf", "pcm_s16be"),
        ("adts", "aac"),
    ],
)
def test_an_mp3_tag_in_front_of_another_format(container, codec):
    content = coded(OTHER, container, codec, tags={"title": "Old", "artist": "Zoë"})
    plain, sound = read(content), read(id3v2(PICTURE, TIT2="First Light") + content)
    assert (sound.digest, sound.warnings) == (plain.digest, [])
    assert np.array_equal(sound.samples, plain.samples)
    assert sound.tags == plain.tags | {"title": "First Light"}
