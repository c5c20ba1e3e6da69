"""CSV in which users' text stays text."""

import csv
import io
from collections.abc import Iterable

FORMULA_STARTS = tuple("=+-@\t\r")


def csv_line(cells: Iterable[object]) -> str:
    """An apostrophe keeps a spreadsheet from running text that looks like a formula."""
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(
        f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
        for cell in cells
    )
    return line.getvalue()
