"""Answers as CSV."""

from collections.abc import Iterator

from app.exports.csv_lines import csv_line
from app.schemas.scans import Scan
from app.schemas.search import Alignment, Candidate
from app.schemas.tracks import TRACK_COLUMNS, WORK_COLUMNS

VERDICT_COLUMNS = ["is_match", "relation", "confidence", "score"]
ALIGNMENT_COLUMNS = [name for name in Alignment.model_fields if name != "path"]
CANDIDATE_COLUMNS = [
    *VERDICT_COLUMNS,
    "track_id",
    *TRACK_COLUMNS,
    *ALIGNMENT_COLUMNS,
    *WORK_COLUMNS,
]
TIMELINE_COLUMNS = [*CANDIDATE_COLUMNS, "kind", "seconds", "status", "deleted"]


def candidate_cells(candidate: Candidate) -> list[object]:
    values = [getattr(candidate, name) for name in VERDICT_COLUMNS]
    return [
        *(round(value, 4) if isinstance(value, float) else value for value in values),
        *(getattr(candidate.track, name) for name in ["id", *TRACK_COLUMNS]),
        *(getattr(candidate.alignment, name, None) for name in ALIGNMENT_COLUMNS),
        *(getattr(candidate.track, name) for name in WORK_COLUMNS),
    ]


def timeline_rows(scan: Scan) -> Iterator[list[object]]:
    """Matches and gaps in time order, under `TIMELINE_COLUMNS`."""
    rows = []
    for match in scan.matches or []:
        cells = dict(zip(CANDIDATE_COLUMNS, candidate_cells(match), strict=True))
        cells |= {name: getattr(match, name) for name in ("work_id", *WORK_COLUMNS, "status")}
        rows.append((*match.span, cells | {"kind": "match", "deleted": match.track.deleted}))
    for gap in scan.gaps or []:
        rows.append((gap.start_seconds, gap.end_seconds, {"kind": gap.kind, "is_match": False}))
    for start, end, cells in sorted(rows, key=lambda row: row[:2]):
        cells |= {"query_start_seconds": start, "query_end_seconds": end}
        cells["seconds"] = round(end - start, 2)
        yield [cells.get(name) for name in TIMELINE_COLUMNS]


def timeline_csv(scan: Scan) -> str:
    return csv_line(TIMELINE_COLUMNS) + "".join(map(csv_line, timeline_rows(scan)))
