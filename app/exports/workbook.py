"""An XLSX workbook of plain tables, in memory that does not grow with them."""

import datetime as dt
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from rustpy_xlsxwriter import write_worksheets

SHEET_ROWS = 2**20 - 1  # what a spreadsheet holds below its headings
FIRST_YEAR = 1900  # an earlier date can only be text
# The writer gives an errno only in its message. If a temporary file finds no room, it panics.
ERRNO = re.compile(r"(?:Os \{ code:|\(os error) (\d+)")


@dataclass(frozen=True)
class Sheet:
    name: str
    headings: Sequence[str]  # no two alike
    widths: Sequence[int]  # in characters
    rows: Iterator[Sequence[Any]]


def write_workbook(path: Path, tables: Iterable[tuple[Sheet, int]]) -> None:
    """Each table comes with the number of its rows. One that is too long goes on in more sheets.

    A cell is written as its own type, so text is never taken for a number or a formula.
    """
    sheets = {
        f"{table.name} {number}" if number > 1 else table.name: table
        for table, length in tables
        for number, _ in enumerate(range(0, length or 1, SHEET_ROWS), 1)
    }
    try:
        write_worksheets(
            [(name, _records(table)) for name, table in sheets.items()],
            path,  # for an open file, it would gather the whole workbook in memory
            freeze_panes={"general": {"row": 1}},
            datetime_format="yyyy-mm-dd",
            bold_headers=True,
            column_widths={name: list(table.widths) for name, table in sheets.items()},
        )
    except BaseException as error:
        if code := ERRNO.search(str(error)):
            raise OSError(int(code[1]), os.strerror(int(code[1]))) from error
        raise


def _records(table: Sheet) -> Iterator[dict[str, Any]]:
    """The next sheetful. The writer takes the headings from the first, which may be blank."""
    row = None
    for row in islice(table.rows, SHEET_ROWS):
        yield {
            heading: str(cell) if type(cell) is dt.date and cell.year < FIRST_YEAR else cell
            for heading, cell in zip(table.headings, row, strict=True)
        }
    if row is None:
        yield dict.fromkeys(table.headings)
