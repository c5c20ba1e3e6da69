"""A file's tags under one set of names, whatever its format calls them, and where they lie."""

import re
from collections.abc import Iterable, Mapping
from typing import BinaryIO, cast

from tinytag import TinyTag, TinyTagException

from model.audio.reading.window import Window

# Our name, and the names that may hold its value: the best first, in bare lower-case letters.
NAMES = {
    "title": "title tracktitle",
    "artist": "artist trackartist author performer albumartist",
    "album": "album albumtitle product",
    "year": "year date daterecorded recordeddate datereleased wmyear originaldate originalyear",
    "isrc": "isrc tsrc trackisrc wmisrc",
    "iswc": "iswc",
    "work": "work",
    "composer": "composer",
    "lyricist": "lyricist",
    "cuesheet": "cuesheet",
}
PEOPLE = {"artist", "composer", "lyricist"}  # a tag may name several
# How the tags begin that a tagger adds to a file of any format.
TAG_MARKS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICSBEGIN")


def read_tags(files: Iterable[Window], demuxed: Mapping[str, str]) -> dict[str, str]:
    """Those of `NAMES` that have a value. Of several files, a later one overrules the others.

    `demuxed` holds FFmpeg's tags, which stand in where tinytag has none: it does not know
    Matroska, APEv2 or QuickTime tags, and loses the Latin-1 letters of RIFF and AIFF text.
    """
    found = {_bare(name): _decoded(text) for name, text in demuxed.items()}
    for file in files:
        found |= _parsed(file)
    return {
        ours: text
        for ours, names in NAMES.items()
        if (text := next(filter(str.strip, (found.get(name, "") for name in names.split())), ""))
    }


def after_id3v2(file: Window, position: int) -> int:
    """Where the ID3v2 tags at `position` end, which is `position` if there are none."""
    while re.fullmatch(rb"(?s)ID3[\2-\4]..[\0-\x7f]{4}", header := file.at(position, 10)):
        size = sum(byte << shift for byte, shift in zip(header[6:], (21, 14, 7, 0), strict=True))
        has_footer = header[3] == 4 and header[5] & 0x10
        position += size + (20 if has_footer else 10)
    return position


def after_tags(file: Window, position: int) -> int:
    """The same for ID3v1, ID3v2, APEv2 and Lyrics3 tags in any order."""
    while True:
        position = after_id3v2(file, position)
        header = file.at(position, 32)
        if header.startswith(b"TAG"):
            position += 128
        elif header.startswith(b"APETAGEX"):
            position += 32 + int.from_bytes(header[12:16], "little")
        elif header.startswith(b"LYRICSBEGIN") and (
            end := re.search(rb"LYRICS(200|END)", file.at(position, 1 << 20))
        ):
            position += end.end()
        else:
            return position


def _parsed(file: Window) -> dict[str, str]:
    file.seek(0)
    try:
        fields = TinyTag.get(file_obj=cast(BinaryIO, file), duration=False).as_dict()
    except TinyTagException:
        return {}
    found = {}
    for name, values in fields.items():
        if isinstance(values, list) and (whole := [v for v in values if "\ufffd" not in v]):
            found[_bare(name)] = _joined(whole) if name in PEOPLE else whole[0]
    return found


def _joined(people: list[str]) -> str:
    """Taggers write "A feat. B" and then "A" and "B" again."""
    joined = people[0]
    for name in people[1:]:
        if name not in joined:
            joined += f"; {name}"
    return joined


def _bare(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())


def _decoded(text: str) -> str:
    """PyAV hands over bytes that are not UTF-8 as surrogates. The older formats use Latin-1,
    which Windows extends with quotation marks and a few letters."""
    if re.search("[\udc80-\udcff]", text):
        return text.encode(errors="surrogateescape").decode("cp1252", "replace")
    return text
