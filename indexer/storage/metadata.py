"""What is known about a track besides its sound. It is shown and searched, never matched on."""

import json
import re
import reprlib
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from model.errors import SamesongError

MAX_TEXT = 500
MAX_LONG_TEXT = 20_000
MOST_FIELDS = 200
FREE = "fields."  # starts the key of a free field among a track's labels
CREDITS = ("work_title", "iswc", "writers")  # what a track's labels and tags say of its work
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


def _from_json(value: Any) -> Any:
    """A form has no nesting, so its free fields come as JSON text."""
    return json.loads(value) if isinstance(value, str) else value


Name = Annotated[str, Field(max_length=MAX_TEXT), BeforeValidator(clean_text)]
Text = Annotated[Annotated[str, Field(max_length=MAX_TEXT)] | None, BeforeValidator(clean_text)]
LongText = Annotated[
    Annotated[str, Field(max_length=MAX_LONG_TEXT)] | None, BeforeValidator(clean_text)
]
FreeFields = Annotated[
    Annotated[dict[Name, LongText], Field(max_length=MOST_FIELDS)] | None,
    BeforeValidator(_from_json),
]

# What each field means, with an example.
FIELDS: dict[str, tuple[str, object]] = {
    "external_id": ("Your own id for the track.", "000123"),
    "title": ("From the tags, or else the file's name.", "First Light"),
    "artist": ("Who performs it.", "Studio band"),
    "album": ("The release that it is on.", "One"),
    "year": ("The year of that release.", 1999),
    "isrc": ("Its International Standard Recording Code.", "ZZXXX9900001"),
    "work_id": ("The id of the work that it is a recording of.", "W-17"),
    "work_title": ("The work's title.", "First Light"),
    "iswc": ("The work's International Standard Musical Work Code.", "T-000.000.001-0"),
    "writers": ("Who wrote the work, with semicolons between the names.", "A. Writer; B. Writer"),
    "fields": ("Free fields, each with a name and a text.", {"Publisher": "Own Music"}),
}


def optional(name: str) -> Any:
    description, example = FIELDS[name]
    return Field(None, description=description, examples=[example])


class Metadata(BaseModel):
    model_config = ConfigDict(extra="forbid")

    external_id: Text = optional("external_id")
    title: Text = optional("title")
    artist: Text = optional("artist")
    album: Text = optional("album")
    year: Annotated[int, Field(ge=1000, le=2999)] | None = optional("year")
    isrc: Text = optional("isrc")
    work_id: Text = optional("work_id")
    work_title: Text = optional("work_title")
    iswc: Text = optional("iswc")
    writers: LongText = optional("writers")
    fields: FreeFields = optional("fields")

    def labels(self, clearing: bool = False) -> dict[str, Any]:
        """What was given, with a key for each free field. Nulls count only when `clearing`."""
        given = self.model_dump(include=set(Metadata.model_fields), exclude_unset=True)
        if given.get("fields") is not None:
            given |= {FREE + name: text for name, text in given.pop("fields").items()}
        return {name: value for name, value in given.items() if clearing or value is not None}


class WorkMetadata(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: Text = optional("work_title")
    iswc: Text = optional("iswc")
    writers: LongText = optional("writers")
    fields: FreeFields = optional("fields")

    def changes(self) -> dict[str, Any]:
        return self.model_dump(include=set(WorkMetadata.model_fields), exclude_unset=True)


def validated[Values: BaseModel](kind: type[Values], values: Mapping[str, object]) -> Values:
    """Its error is one line, which names the field and the start of its value."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        name, value = " ".join(map(str, problem["loc"][:2])), reprlib.repr(problem["input"])
        raise SamesongError(f"{name[:80]} {value}: {problem['msg']}") from None


def from_tags(tags: dict[str, str], filename: str) -> dict[str, Any]:
    found = {field: clean_text(tags.get(field, "")[:MAX_TEXT]) for field in TAGGED}
    year = YEAR.search(tags.get("year", ""))
    found["year"] = year and int(year[0])
    found["title"] = found["title"] or PurePath(filename).stem
    writers = joined([tags.get("composer", ""), tags.get("lyricist", "")])
    credits = {"work_title": tags.get("work", ""), "iswc": tags.get("iswc", ""), "writers": writers}
    return found | {n: text for n, raw in credits.items() if (text := clean_text(raw[:MAX_TEXT]))}


def joined(texts: Iterable[str]) -> str:
    """Lists with semicolons as one such list, with nothing in it twice."""
    parts = (part.strip() for text in texts for part in text.split(";"))
    return "; ".join(dict.fromkeys(filter(None, parts)))


def with_fields(fields: Mapping[str, str], changes: Mapping[str, str | None]) -> dict[str, str]:
    """None removes a field."""
    merged = {name: text for name, text in {**fields, **changes}.items() if text is not None}
    if len(merged) > MOST_FIELDS:
        raise SamesongError(f"that would make more than {MOST_FIELDS} free fields")
    return merged


def fold(text: str) -> str:
    """As a plain keyboard gives it: no case, accents, ligatures or apostrophes."""
    letters = unicodedata.normalize("NFKD", text.translate(PLAIN_MARKS)).casefold()
    return re.sub("[\u0300-\u036f]", "", letters).translate(PLAIN_LETTERS)


def search_text(*values: object) -> str:
    return fold(" ".join(str(value) for value in values if value))


def search_words(query: str) -> list[str]:
    """The longest first, since it rules out the most."""
    return sorted(set(fold(clean_text(query) or "").split()), key=len, reverse=True)
