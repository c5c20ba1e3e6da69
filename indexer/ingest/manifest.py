"""Read a CSV manifest: a `path` column, and any of the metadata fields."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from indexer.ingest.spelling import Speller
from indexer.storage.metadata import Metadata
from model.errors import SamesongError
from model.runtime.files import read_text

DELIMITERS = ",;\t|"
HEADER_WITHIN_ROWS = 20
COLUMNS = {name.replace("_", ""): name for name in ("path", *Metadata.model_fields)}


class ManifestError(SamesongError):
    def __init__(self, manifest: Path, row: int, cause: str) -> None:
        super().__init__(f"{manifest}, row {row}: {cause}")


@dataclass(frozen=True)
class Manifest:
    labels: dict[Path, dict[str, Any]]  # empty cells are left out
    ignored_columns: list[str]


def read_manifest(manifest: Path) -> Manifest:
    """Relative paths start from the manifest's folder. Any fault refuses the whole file."""
    header_row, header, rows = _table(manifest)
    names = [_column(cell) for cell in header]
    if twice := {name for name in names if name and names.count(name) > 1}:
        raise ManifestError(manifest, header_row, f"the column {min(twice)} stands twice")
    labels: dict[Path, dict[str, Any]] = {}
    speller = Speller(manifest.parent)
    for number, row in enumerate(rows, header_row + 1):
        cells = [cell.strip() for cell in row]
        if not any(cells) or [_column(cell) for cell in cells] == names:
            continue
        if any(cell for place, cell in enumerate(cells) if not "".join(header[place:]).strip()):
            raise ManifestError(manifest, number, "more cells than columns; is a value unquoted?")
        values = {name: cell for name, cell in zip(names, cells, strict=False) if name and cell}
        try:
            path, given = _entry(speller, values)
        except ValueError as error:
            raise ManifestError(manifest, number, str(error)) from None
        if labels.setdefault(path, given) != given:
            raise ManifestError(manifest, number, f"{path.name} is listed above with other values")
    ignored = [cell for cell, name in zip(header, names, strict=True) if cell.strip() and not name]
    return Manifest(labels, ignored)


def _table(manifest: Path) -> tuple[int, list[str], list[list[str]]]:
    """The header's row number, the header, and the rows below. The header shows the delimiter."""
    text = read_text(manifest)
    for number, line in enumerate(text.split("\n", HEADER_WITHIN_ROWS)[:HEADER_WITHIN_ROWS]):
        for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
            if "path" in map(_column, line.split(delimiter)):
                body = io.StringIO(text.split("\n", number)[-1])
                reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
                try:
                    return number + 1, next(reader), list(reader)
                except csv.Error as error:
                    cause = f"a quotation mark is out of place ({error})"
                    raise ManifestError(manifest, number + reader.line_num, cause) from None
    raise SamesongError(f"{manifest}: found no header row with a column named path")


def _column(heading: str) -> str | None:
    return COLUMNS.get(re.sub(r"""[\s_"'\ufeff-]""", "", heading).lower())


def _entry(speller: Speller, values: dict[str, str]) -> tuple[Path, dict[str, Any]]:
    if "path" not in values:
        raise ValueError("the path is empty")
    path = speller.find(values.pop("path"))
    try:
        return path, Metadata.model_validate(values).labels()
    except ValidationError as error:
        problem = error.errors()[0]
        raise ValueError(f"{problem['loc'][0]} {problem['input']!r}: {problem['msg']}") from None
