"""A usage report as a CSV file or a workbook, written row by row."""

import datetime as dt
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, get_args

import xlsxwriter
from sqlalchemy.orm import Session

from app.exports.csv_lines import csv_line
from indexer.scans import usage
from indexer.scans.records import Period
from indexer.storage.database import Database
from model.errors import SamesongError
from model.runtime.files import replacing

Table = Literal["works", "plays", "unknown"]
SHEETS = {"works": "Works", "plays": "Plays", "unknown": "Unknown music"}
SHEET_ROWS = 2**20 - 1  # what a spreadsheet holds below its headings
UNWRITTEN = ("fields", "scan_id")  # the last columns; a scan goes by its date and name
ROWS_PER_READ = 2000
WIDE_COLUMNS = {"period", "title", "artist", "writers", "scan_name"}


def write_report(
    database: Database, period: Period, path: Path, by: usage.By = "total", table: Table = "works"
) -> None:
    """A workbook has every table, and a CSV file the one that is named."""
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise SamesongError(f"{path.name}: a report's name must end in .csv or .xlsx")
    with database.reading() as session, replacing(path, private=False) as partial:
        if path.suffix.lower() == ".xlsx":
            _write_workbook(session, period, by, partial)
        else:
            with partial.open("w", encoding="utf-8-sig", newline="") as file:
                file.writelines(map(csv_line, _table(session, period, by, table)))


def _table(session: Session, period: Period, by: usage.By, table: Table) -> Iterator[Sequence[Any]]:
    """The headings, and then the rows. Each free field has a column at the end."""
    if table == "unknown":
        rows = usage.unknown_music(period)
    else:
        rows = usage.works(period, by) if table == "works" else usage.plays(period)
    names = [name for name in rows.selected_columns.keys() if name not in UNWRITTEN]  # noqa: SIM118
    free = [] if table == "unknown" else usage.field_names(session, table == "works")
    yield [*names, *(f"{name} (field)" if name in names else name for name in free)]
    if not free:
        rows = rows.with_only_columns(*(rows.selected_columns[name] for name in names))
    timed = [place for place, name in enumerate(names) if name.endswith("seconds")]
    for row in session.connection().execute(rows.execution_options(yield_per=ROWS_PER_READ)):
        cells = list(row)
        for place in timed:
            cells[place] = round(cells[place], 2)
        if free:
            cells[len(names) :] = map((cells[-1] or {}).get, free)
        yield cells


def _write_workbook(session: Session, period: Period, by: usage.By, path: Path) -> None:
    """A table that is too long for a sheet goes on in another."""
    with TemporaryDirectory() as folder:
        book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": folder})
        for table in get_args(Table):
            rows = _table(session, period, by, table)
            headings = next(rows)
            _write_sheet(book, SHEETS[table], headings, islice(rows, SHEET_ROWS))
            for number, first in enumerate(rows, 2):
                more = chain([first], islice(rows, SHEET_ROWS - 1))
                _write_sheet(book, f"{SHEETS[table]} {number}", headings, more)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


def _write_sheet(
    book: Any, name: str, headings: Sequence[str], rows: Iterator[Sequence[Any]]
) -> None:
    """Each cell is written as its own type, so text is never taken for a number or a formula."""
    sheet, bold = book.add_worksheet(name), book.add_format({"bold": True})
    as_date = book.add_format({"num_format": "yyyy-mm-dd"})
    writers = {
        str: sheet.write_string,
        int: sheet.write_number,
        float: sheet.write_number,
        bool: sheet.write_boolean,
        dt.date: lambda *cell: sheet.write_datetime(*cell, as_date),
    }
    sheet.freeze_panes(1, 0)
    for column, heading in enumerate(headings):
        sheet.set_column(column, column, 30 if heading in WIDE_COLUMNS else 17)
        sheet.write_string(0, column, heading, bold)
    for number, row in enumerate(rows, 1):
        for column, cell in enumerate(row):
            if cell is not None:
                writers[type(cell)](number, column, cell)
