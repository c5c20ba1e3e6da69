"""`samesong report`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from app.cli.dates import Since, Until
from app.cli.opening import open_database
from indexer.terminal import tell


def report(
    out: Annotated[Path, typer.Option(help="A .csv or .xlsx file.")],
    since: Since = None,
    until: Until = None,
    by: Annotated[
        Literal["total", "year", "quarter", "month", "day"],
        typer.Option(help="The length of a row's period."),
    ] = "total",
    table: Annotated[
        Literal["works", "plays", "unknown"],
        typer.Option(help="The table for a CSV file. A workbook has all three."),
    ] = "works",
) -> None:
    """Write how often and how long each work was played in the kept scans."""
    from app.exports.reports import write_report
    from indexer.scans.records import Period

    extent = write_report(open_database(), Period(since, until), out, by, table)
    print(f"wrote {out}: {extent.scans} scans, {extent.unknown_seconds:.0f} s of unknown music")
    if extent.doubtful:
        tell(f"note: {extent.doubtful} doubtful finds are undecided; see `samesong review list`")
