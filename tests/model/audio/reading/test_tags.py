import pytest

from tests.support.media import coded, id3v1, id3v2, notes, read

SONG = notes(1, 4)
BARE_MP3 = {"id3v2_version": "0"}


def tags_of(container, codec, tags):
    return read(coded(SONG, container, codec, tags=tags)).tags


def test_id3v1_is_latin_1():
    mp3 = coded(SONG, "mp3", "libmp3lame", options=BARE_MP3)
    expected = {"title": "Déjà vu", "artist": "Zoë", "album": "Été", "year": "1987"}
    assert read(mp3 + id3v1("Déjà vu", "Zoë", "Été")).tags == expected
    both = id3v2(TIT2="歌", TSRC="ZZXXX9900001") + mp3 + id3v1("?", "Zoë", "Été")
    assert read(both).tags == expected | {"title": "歌", "isrc": "ZZXXX9900001"}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize(
    ("container", "codec"),
    [("wav", "pcm_s16le"), ("aiff", "pcm_s16be"), ("avi", "ac3"), ("au", "pcm_s16be")],
)
def test_the_text_of_older_formats(container, codec, encoding):
    title = "C\u2019est déjà vu"
    written = title.encode(encoding)
    content = coded(SONG, container, codec, tags={"title": "x" * len(written)})
    assert read(content.replace(b"x" * len(written), written, 1)).tags["title"] == title


@pytest.mark.parametrize(
    ("container", "codec", "name", "ours"),
    [
        ("asf", "wmav2", "WM/ISRC", "isrc"),
        ("asf", "wmav2", "WM/Year", "year"),
        ("asf", "wmav2", "WM/AlbumArtist", "artist"),
        ("asf", "wmav2", "Author", "artist"),
        ("mp3", "libmp3lame", "TSRC", "isrc"),
        ("mp3", "libmp3lame", "ISWC", "iswc"),
        ("mp3", "libmp3lame", "album_artist", "artist"),
        ("flac", "flac", "ALBUM ARTIST", "artist"),
        ("flac", "flac", "PERFORMER", "artist"),
        ("flac", "flac", "ORIGINALDATE", "year"),
        ("ogg", "libopus", "COMPOSER", "composer"),
        ("wv", "wavpack", "Album Artist", "artist"),
        ("wv", "wavpack", "Year", "year"),
        ("matroska", "flac", "DATE_RELEASED", "year"),
        ("matroska", "flac", "LEAD_PERFORMER", "artist"),
        ("mp4", "alac", "album_artist", "artist"),
        ("mov", "alac", "title", "title"),
        ("avi", "ac3", "album", "album"),
        ("caf", "pcm_s16be", "recorded date", "year"),
    ],
)
def test_each_format_has_its_own_names(container, codec, name, ours):
    assert tags_of(container, codec, {name: "1987"}) == {ours: "1987"}


def test_the_artist_comes_before_the_album_artist():
    assert tags_of("flac", "flac", {"album_artist": "Various", "artist": "Zoë"})["artist"] == "Zoë"


@pytest.mark.parametrize(("first", "joined"), [("Zoë", "Zoë; Max"), ("Zoë & Max", "Zoë & Max")])
def test_several_artists(first, joined):
    content = coded(SONG, "flac", "flac", tags={"ARTIST": first, "SECOND": "Max"})
    assert read(content.replace(b"SECOND=", b"ARTIST=")).tags["artist"] == joined
