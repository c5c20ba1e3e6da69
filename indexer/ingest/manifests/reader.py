"""Read a CSV manifest: a `path` column, any of the metadata fields, and free fields."""

import codecs
import csv
import io
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from indexer.ingest.manifests.headings import Columns, bare
from indexer.ingest.manifests.spelling import Speller
from indexer.storage.metadata import FREE, Metadata, fold, joined, validated
from indexer.storage.works import bare_iswc
from model.errors import SamesongError

DELIMITERS = ",;\t|"
HEADER_WITHIN_ROWS = 20
WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # of XLSX and ODS, and of XLS

Labels = dict[str, Any]


class ManifestError(SamesongError):
    def __init__(self, manifest: Path, row: int, cause: str) -> None:
        super().__init__(f"{manifest}, row {row}: {cause}")


@dataclass(frozen=True)
class Manifest:
    labels: dict[Path, Labels]  # empty cells are left out
    notes: list[str]


def read_manifest(manifest: Path) -> Manifest:
    """Relative paths start from the manifest's folder. Any fault refuses the whole file."""
    number, header, rows = _table(manifest)
    labels: dict[Path, Labels] = {}
    first_rows: dict[Path, int] = {}
    speller = Speller(manifest.parent)
    try:
        columns = Columns(header)
        for row in rows:
            number += 1
            if values := columns.read(row):
                if "path" not in values:
                    raise SamesongError("the path is empty")
                path = speller.find(values.pop("path"))
                given = validated(Metadata, values).labels()
                labels[path] = _with_row(path, labels[path], given) if path in labels else given
                first_rows.setdefault(path, number)
        works = _Works(labels.values())
        for path, number in first_rows.items():
            works.hear(labels[path], number)
    except (SamesongError, ValueError) as error:
        raise ManifestError(manifest, number, str(error)) from None
    notes = list(works.notes.values())
    if free := ", ".join(map(repr, columns.free_names)):
        notes.insert(0, f"kept as free fields of the tracks: the manifest's columns {free}")
    return Manifest({path: works.completed(given) for path, given in labels.items()}, notes)


def _text(manifest: Path) -> str:
    """With any kind of line ending. Without a mark, other encodings cannot be told apart."""
    data = manifest.read_bytes()
    if data.startswith(WORKBOOK_MARKS):
        raise SamesongError(f"{manifest}: this is a workbook; save its sheet as CSV UTF-8")
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return io.StringIO(data.decode("utf-16" if is_wide else "utf-8-sig"), None).read()
    except UnicodeDecodeError as error:
        row = len((error.object[: error.start] + b".").splitlines())
        raise ManifestError(manifest, row, "not UTF-8 text; save it as UTF-8") from None


def _table(manifest: Path) -> tuple[int, list[str], list[list[str]]]:
    """The header's row number, the header, and the rows below. The header shows the delimiter."""
    text = _text(manifest)
    for number, line in enumerate(text.split("\n", HEADER_WITHIN_ROWS)[:HEADER_WITHIN_ROWS]):
        for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
            if "path" in map(bare, line.split(delimiter)):
                body = io.StringIO(text.split("\n", number)[-1])
                reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
                try:
                    return number + 1, next(reader), list(reader)
                except csv.Error as error:
                    cause = f"a quotation mark is out of place ({error})"
                    raise ManifestError(manifest, number + reader.line_num, cause) from None
    raise SamesongError(f"{manifest}: found no header row with a column named path")


def _with_row(path: Path, above: Labels, row: Labels) -> Labels:
    """Lists of rights have a row for each writer or publisher of a track."""
    both = above | row
    for name in above.keys() & row.keys():
        if above[name] != row[name]:
            if name != "writers" and not name.startswith(FREE):
                raise SamesongError(f"{path.name} is listed above with another {name}")
            both[name] = joined([above[name], row[name]])
    return both


class _Works:
    """What all rows say of each work, so that it does not matter which is indexed first."""

    def __init__(self, rows: Iterable[Labels]) -> None:
        self.ids_by_iswc = {
            code: row["work_id"]
            for row in rows
            if "work_id" in row and (code := bare_iswc(row.get("iswc")))
        }
        self.credits: dict[str, Labels] = defaultdict(dict)
        self.notes: dict[str, str] = {}

    def hear(self, row: Labels, number: int) -> None:
        if not (work := self._work(row)):
            return
        known = self.credits[work]
        if "iswc" in row:
            old, new = bare_iswc(known.get("iswc")), bare_iswc(row["iswc"])
            if old and new and old != new:
                raise SamesongError(f"the work {work!r} is listed above with another ISWC")
            known["iswc"] = known["iswc"] if old else row["iswc"]
        if "writers" in row:
            known["writers"] = joined([known.get("writers", ""), row["writers"]])
        title: str = row.get("work_title", "")
        if title and fold(known.setdefault("work_title", title)) != fold(title):
            note = f"row {number} gives the work {work!r} a second title; the first one is used"
            self.notes.setdefault(work, note)

    def completed(self, row: Labels) -> Labels:
        if not (work := self._work(row)):
            return row
        named = {} if work == bare_iswc(row.get("iswc")) else {"work_id": work}
        return row | named | self.credits[work]

    def _work(self, row: Labels) -> str | None:
        code = bare_iswc(row.get("iswc"))
        return row.get("work_id") or (code and self.ids_by_iswc.get(code, code))
