"""The published lists of versions: Discogs-VI, and SHS100K of 2017 and of 2025."""

import csv
import json
import re
from pathlib import Path

from model.errors import SamesongError
from model.runtime.files import read_text

# Each version's work, and the names that its file may have.
Listed = list[tuple[str, list[str]]]

# What a header may call each column, in lower case and without spaces or underscores.
COLUMNS = {
    "setid": "work",
    "workid": "work",
    "verid": "version",
    "performanceid": "version",
    "youtubeid": "video",
}
# Neither edition has a header. That of 2025 gives a title and an artist before its YouTube id.
COLUMNS_OF_2017 = ["work", "version"]
COLUMNS_OF_2025 = ["version", "work", "", "", "video"]
YOUTUBE_ID = re.compile(r"[\w-]{11}", re.ASCII)


def read_list(path: Path) -> Listed:
    text = read_text(path)
    is_json = path.suffix.lower() == ".json" or text.lstrip().startswith("{")
    return _discogs(path, text) if is_json else _shs100k(path, text)


def _discogs(path: Path, text: str) -> Listed:
    try:
        cliques = json.loads(text).items()
        return [(work, [str(v["youtube_id"])]) for work, versions in cliques for v in versions]
    except json.JSONDecodeError as error:
        raise SamesongError(f"{path.name}, line {error.lineno}: not JSON: {error.msg}") from None
    except AttributeError, KeyError, TypeError:
        raise SamesongError(
            f"{path.name}: each clique must list versions with a youtube_id"
        ) from None


def _shs100k(path: Path, text: str) -> Listed:
    rows = {n: _cells(line) for n, line in enumerate(text.split("\n"), 1) if line.strip()}
    if not rows:
        raise SamesongError(f"{path.name} lists no tracks")
    columns = [COLUMNS.get(re.sub(r"[\W_]", "", cell.lower()), "") for cell in rows[min(rows)]]
    if {"work", "version"} <= set(columns):
        del rows[min(rows)]
    else:
        columns = _edition(path, list(rows.values()))

    listed = []
    for number, cells in rows.items():
        row = dict(zip(columns, cells, strict=False))
        work, version = row.get("work"), row.get("version")
        if not work or not version:
            raise SamesongError(f"{path.name}, line {number}: expected set_id, a tab and ver_id")
        names = [joint.join([work, version]) for joint in "-_/"]
        if "video" in row:  # the ids of 2025 name a performance by themselves
            names += [row["video"], version]
        listed.append((work, names))
    return listed


def _edition(path: Path, rows: list[list[str]]) -> list[str]:
    if any(len(row) == len(COLUMNS_OF_2025) and YOUTUBE_ID.fullmatch(row[-1]) for row in rows):
        return COLUMNS_OF_2025
    pairs = [row for row in rows if len(row) > 1]
    if len({row[0] for row in pairs}) == len(rows) > len({row[1] for row in pairs}):
        raise SamesongError(
            f"{path.name}: no work has two versions, if the first column is the work."
            " Name the columns in a first line, as set_id and ver_id"
        )
    return COLUMNS_OF_2017


def _cells(line: str) -> list[str]:
    """Split at whichever of a tab, a comma and a semicolon comes first, or else at spaces."""
    if not (separator := re.search(r"[\t,;]", line)):
        return line.split()
    return [cell.strip() for cell in next(csv.reader([line.strip()], delimiter=separator[0]))]
