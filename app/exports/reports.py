"""A usage report as a CSV file or a workbook, written row by row."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Literal, get_args

from sqlalchemy.orm import Session

from app.exports.csv_lines import csv_line
from app.exports.workbook import Sheet, write_workbook
from indexer.scans.records import Period
from indexer.scans.usage import plays, unknown, works
from indexer.scans.usage.reading import Extent, Row, extent, snapshot
from indexer.storage.database import Database
from model.errors import SamesongError
from model.runtime.files import replacing

Table = Literal["works", "plays", "unknown"]
UNWRITTEN = ("scan_id", "fields")  # the last columns; a scan goes by its date and name
WIDE_COLUMNS = {"period", "title", "artist", "writers", "scan_name"}


def write_report(
    database: Database, period: Period, path: Path, by: works.By = "total", table: Table = "works"
) -> Extent:
    """A workbook has every table, and a CSV file the one that is named."""
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise SamesongError(f"{path.name}: a report's name must end in .csv or .xlsx")
    with snapshot(database) as session, replacing(path, private=False) as partial:
        if path.suffix.lower() == ".xlsx":
            tables = (_table(session, period, by, name) for name in get_args(Table))
            write_workbook(partial, zip(tables, _lengths(session, period, by), strict=True))
        else:
            sheet = _table(session, period, by, table)
            with partial.open("w", encoding="utf-8-sig", newline="") as file:
                file.writelines(map(csv_line, chain([sheet.headings], sheet.rows)))
        return extent(session, period)


def _table(session: Session, period: Period, by: works.By, table: Table) -> Sheet:
    if table == "works":
        rows = works.rows(session, period, by)
        return _sheet("Works", works.COLUMNS, works.field_names(session), rows)
    if table == "plays":
        rows = plays.rows(session, period)
        return _sheet("Plays", plays.COLUMNS, plays.field_names(session), rows)
    return _sheet("Unknown music", unknown.COLUMNS, [], unknown.rows(session, period))


def _lengths(session: Session, period: Period, by: works.By) -> tuple[int, int, int]:
    """How many rows each `Table` has."""
    return (
        works.page(session, period, by, 0, 0)[0].total,
        plays.page(session, period, None, None, 0, 0).total,
        unknown.page(session, period, 0, 0).total,
    )


def _sheet(name: str, columns: Iterable[str], free: list[str], rows: Iterator[Row]) -> Sheet:
    """Each free field has a column at the end."""
    fixed = [column for column in columns if column not in UNWRITTEN]
    headings = [*fixed]
    for heading in free:
        while heading in headings:
            heading += " (field)"
        headings.append(heading)
    widths = [30 if heading in WIDE_COLUMNS else 17 for heading in headings]
    cells = ([*row[: len(fixed)], *[(row[-1] or {}).get(field) for field in free]] for row in rows)
    return Sheet(name, headings, widths, cells)
