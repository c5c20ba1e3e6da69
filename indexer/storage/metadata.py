"""What is known about a track besides its sound. It is shown and searched, never matched on."""

import re
import unicodedata
from pathlib import PurePath
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from indexer.storage.tables.tracks import Track

MAX_TEXT = 500
TAGGED = ("title", "artist", "album", "isrc")
YEAR = re.compile(r"(?<!\d)[12]\d{3}")
# Unicode does not split these into a letter and an accent, but people type them so.
PLAIN_LETTERS = str.maketrans("øłıđðħŧŋəǝɛɔɓɗƙƒ", "oliddhtneeeobdkf") | str.maketrans(
    {"æ": "ae", "œ": "oe", "þ": "th"}
)
APOSTROPHES = "'`\u00b4\u02b9\u02bb\u02bc\u02be\u02bf\u2018\u2019\u201b\u2032\uff07"
PLAIN_MARKS = str.maketrans(
    "\u201c\u201d\u201e\u2010\u2011\u2012\u2013\u2014\u2212", '"""------', APOSTROPHES
)


def clean_text(value: Any) -> Any:
    """Text that any database and terminal takes as it is; None if nothing is left."""
    if not isinstance(value, str):
        return value
    text = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", value.encode(errors="replace").decode())
    return unicodedata.normalize("NFC", text).strip() or None


Text = Annotated[Annotated[str, Field(max_length=MAX_TEXT)] | None, BeforeValidator(clean_text)]


# What each field means, with an example.
FIELDS: dict[str, tuple[str, object]] = {
    "external_id": ("Your own id for the track.", "000123"),
    "title": ("From the tags, or else the file's name.", "First Light"),
    "artist": ("Who performs it.", "Studio band"),
    "album": ("The release that it is on.", "One"),
    "year": ("The year of that release.", 1999),
    "isrc": ("Its International Standard Recording Code.", "ZZXXX9900001"),
    "work_id": ("Tracks with the same value are versions of one work.", "W-17"),
}


def _optional(name: str) -> Any:
    description, example = FIELDS[name]
    return Field(None, description=description, examples=[example])


class Metadata(BaseModel):
    model_config = ConfigDict(extra="forbid")

    external_id: Text = _optional("external_id")
    title: Text = _optional("title")
    artist: Text = _optional("artist")
    album: Text = _optional("album")
    year: Annotated[int, Field(ge=1000, le=2999)] | None = _optional("year")
    isrc: Text = _optional("isrc")
    work_id: Text = _optional("work_id")


def from_tags(tags: dict[str, str], filename: str) -> dict[str, Any]:
    found = {field: clean_text(tags.get(field, "")[:MAX_TEXT]) for field in TAGGED}
    year = YEAR.search(tags.get("year", ""))
    found["year"] = year and int(year[0])
    found["title"] = found["title"] or PurePath(filename).stem
    return found


def assign(track: Track, values: dict[str, Any]) -> None:
    """The one way in which a track's metadata changes."""
    for field, value in values.items():
        setattr(track, field, value)
    fields = (*Metadata.model_fields, "filename")
    track.search_text = fold(" ".join(str(getattr(track, name) or "") for name in fields))


def fold(text: str) -> str:
    """As a plain keyboard gives it: no case, accents, ligatures or apostrophes."""
    letters = unicodedata.normalize("NFKD", text.translate(PLAIN_MARKS)).casefold()
    return re.sub("[\u0300-\u036f]", "", letters).translate(PLAIN_LETTERS)
