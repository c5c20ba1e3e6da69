"""Read a cue sheet: where the tracks of an album image start, and what they are called."""

import codecs
import re
from collections import defaultdict
from dataclasses import dataclass, field

from model.audio.spans import Span

FRAMES_PER_SECOND = 75
# A shorter stretch before the first track is its pregap. A longer one is a hidden track.
HIDDEN_TRACK_MS = 30_000
ALBUM_TAGS = {"TITLE": "album", "PERFORMER": "artist", "SONGWRITER": "composer", "DATE": "year"}
TRACK_TAGS = ALBUM_TAGS | {"TITLE": "title", "ISRC": "isrc", "COMPOSER": "composer"}

LINE = re.compile(r"\s*(?:REM\s+(?=DATE|COMPOSER))?(\w+)\s*(.*)", re.IGNORECASE)
FILE_TYPE = re.compile(r"\s+(WAVE?|MP3|AIFF|FLAC|APE|WV|BINARY|MOTOROLA)$", re.IGNORECASE)
TIME = re.compile(r"(\d{1,4}):(\d\d?)[:.](\d\d?)")


@dataclass(frozen=True)
class Entry:
    number: int  # 0 for a hidden track
    span: Span
    tags: dict[str, str]


@dataclass(frozen=True)
class Sheet:
    """What a cue sheet says of one file. With one entry, the file is no album image."""

    entries: tuple[Entry, ...] = ()
    fault: str | None = None
    warnings: tuple[str, ...] = ()
    names_file: bool = False  # by its very name, and so is surely about it

    @property
    def is_image(self) -> bool:
        return len(self.entries) > 1


@dataclass
class _Track:
    number: int
    file: str
    tags: dict[str, str] = field(default_factory=dict)
    time: str = ""  # as written


def decode_text(content: bytes) -> tuple[str, bool]:
    """The text, and whether its encoding is certain. Older rippers write the system's code page."""
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return content.decode("utf-16" if is_wide else "utf-8-sig"), True
    except UnicodeDecodeError:
        return content.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace"), False


def parse(text: str) -> dict[str, Sheet]:
    """By the name on each FILE line. A track ends where the next one starts, as in a player."""
    album: dict[str, str] = {}
    tracks: list[_Track] = []
    file, track = "", None
    for line in filter(None, map(LINE.match, re.split("[\r\n]+", text.lstrip("\ufeff")))):
        command, value = line[1].upper(), line[2].strip()
        if command == "FILE":
            file = _unquoted(FILE_TYPE.sub("", value))
        elif command == "TRACK":
            track = _Track(len(tracks) + 1, file)
            if not re.search("MODE|CDI", value, re.IGNORECASE):  # those hold data
                tracks.append(track)
        elif command == "INDEX" and track and (index := re.match(r"0?[01]\s+(.*)", value)):
            # The pregap, index 0, comes first, and may lie at the end of the file before.
            track.file, track.time = file, index[1]
        elif (name := (TRACK_TAGS if track else ALBUM_TAGS).get(command)) and _says(value):
            (track.tags if track else album)[name] = _unquoted(value)
    by_file = defaultdict(list)
    for track in tracks:
        by_file[track.file].append(track)
    return {name: _sheet(album, own) for name, own in by_file.items()}


def _sheet(album: dict[str, str], tracks: list[_Track]) -> Sheet:
    if len(tracks) == 1:
        return Sheet((Entry(tracks[0].number, Span(0, None), album | tracks[0].tags),))
    starts: list[int] = []
    for track in tracks:
        if not (time := TIME.fullmatch(track.time)):
            return Sheet(fault=f"track {track.number} has no INDEX 01 of the form mm:ss:ff")
        minutes, seconds, frames = map(int, time.groups())
        start = round(1000 * (60 * minutes + seconds + frames / FRAMES_PER_SECOND))
        if starts and start <= starts[-1]:
            return Sheet(fault=f"track {track.number} does not start after the one before it")
        starts.append(start)
    ends = [*starts[1:], None]
    entries = [
        Entry(track.number, Span(start, end), album | track.tags)
        for track, start, end in zip(tracks, starts, ends, strict=True)
    ]
    if starts[0] >= HIDDEN_TRACK_MS:
        entries.insert(0, Entry(0, Span(0, starts[0]), album))
    return Sheet(tuple(entries))


def _says(value: str) -> bool:
    """Rippers write zeros for an ISRC that the disc does not have."""
    return _unquoted(value) not in ("", "0" * 12)


def _unquoted(value: str) -> str:
    """Quotation marks within a title are not escaped."""
    quoted = re.match('"(.*)"', value)
    return (quoted[1] if quoted else value.lstrip('"')).strip()
