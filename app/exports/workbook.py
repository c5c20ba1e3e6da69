"""An XLSX workbook of plain tables, in memory that does not grow with them."""

import datetime as dt
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import xlsxwriter

SHEET_ROWS = 2**20 - 1  # what a spreadsheet holds below its headings
DAY_ZERO = dt.date(1899, 12, 30)

Rows = Iterator[Sequence[Any]]


@dataclass(frozen=True)
class Sheet:
    name: str
    headings: Sequence[str]
    widths: Sequence[int]  # in characters
    rows: Rows


def write_workbook(path: Path, sheets: Iterable[Sheet]) -> None:
    """A table that is too long for a sheet goes on in another."""
    with TemporaryDirectory() as folder:
        book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": folder})
        for sheet in sheets:
            _write_sheet(book, sheet.name, sheet, islice(sheet.rows, SHEET_ROWS))
            for number, first in enumerate(sheet.rows, 2):
                more = chain([first], islice(sheet.rows, SHEET_ROWS - 1))
                _write_sheet(book, f"{sheet.name} {number}", sheet, more)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


def _write_sheet(book: Any, name: str, table: Sheet, rows: Rows) -> None:
    """Each cell is written as its own type, so text is never taken for a number or a formula."""
    sheet, bold = book.add_worksheet(name), book.add_format({"bold": True})
    as_date = book.add_format({"num_format": "yyyy-mm-dd"})

    def write_date(row: int, column: int, day: dt.date) -> None:
        sheet.write_number(row, column, (day - DAY_ZERO).days, as_date)

    writers = {
        str: sheet.write_string,
        int: sheet.write_number,
        float: sheet.write_number,
        bool: sheet.write_boolean,
        dt.date: write_date,
    }
    sheet.freeze_panes(1, 0)
    for column, (heading, width) in enumerate(zip(table.headings, table.widths, strict=True)):
        sheet.set_column(column, column, width)
        sheet.write_string(0, column, heading, bold)
    for number, row in enumerate(rows, 1):
        for column, cell in enumerate(row):
            if cell is not None:
                writers[type(cell)](number, column, cell)
