"""The forms in which `samesong identify` and `scan` print, file by file."""

import json
from pathlib import Path

from app.cli import display
from app.exports import answers
from app.exports.csv_lines import csv_line
from app.schemas.base import Body, Error
from app.schemas.scans import Scan
from app.schemas.search import Identification
from indexer.storage.metadata import clean_text


class Tables:
    def answer(self, file: Path, answer: Identification) -> None:
        display.show_identification(file.name, answer)

    def scan(self, file: Path, scan: Scan) -> None:
        """A line is enough for each of many files."""
        found = f"{scan.match_count} plays, {scan.doubtful_count} doubtful"
        print(f"{scan.id[: display.SHORT_ID]} {scan.date} {scan.name}: {found}", flush=True)

    def failure(self, file: Path, cause: str) -> None:
        """The message on standard error is enough."""


class JsonLines(Tables):
    """Line n is about file n, and names it."""

    def answer(self, file: Path, answer: Identification) -> None:
        self._line(file, answer)

    def scan(self, file: Path, scan: Scan) -> None:
        self._line(file, scan)

    def failure(self, file: Path, cause: str) -> None:
        self._line(file, Error(detail=clean_text(f"{file}: {cause}")))

    def _line(self, file: Path, body: Body) -> None:
        fields = {"file": clean_text(str(file)), **body.model_dump(mode="json")}
        print(json.dumps(fields, ensure_ascii=False, separators=(",", ":")), flush=True)


class Csv(Tables):
    """A row for each candidate. A file that has none, or failed, gets one row."""

    columns = ("rank", *answers.CANDIDATE_COLUMNS)

    def __init__(self) -> None:
        print(csv_line(["file", "error", *self.columns]), end="")

    def answer(self, file: Path, answer: Identification) -> None:
        for rank, candidate in enumerate(answer.candidates, 1):
            self._row(file, None, rank, *answers.candidate_cells(candidate))
        if not answer.candidates:
            self.failure(file, "")

    def failure(self, file: Path, cause: str) -> None:
        self._row(file, cause, *[None] * len(self.columns))

    def _row(self, file: Path, *cells: object) -> None:
        print(csv_line([clean_text(str(file)), *cells]), end="", flush=True)


class TimelineCsv(Csv):
    """A row for each match and each gap."""

    columns = tuple(answers.TIMELINE_COLUMNS)

    def scan(self, file: Path, scan: Scan) -> None:
        for cells in answers.timeline_rows(scan):
            self._row(file, None, *cells)


PRINTERS = {"table": Tables, "json": JsonLines, "csv": Csv}
SCAN_PRINTERS = PRINTERS | {"csv": TimelineCsv}
