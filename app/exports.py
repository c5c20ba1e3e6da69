"""Answers as CSV and as cue sheets. Users' text stays text in both."""

import csv
import io
from collections.abc import Iterable

from app.schemas.scans import Timeline
from app.schemas.search import Alignment, Candidate
from indexer.storage.metadata import clean_text

TRACK_COLUMNS = [
    "external_id",
    "title",
    "artist",
    "album",
    "year",
    "isrc",
    "work_id",
    "filename",
    "duration_seconds",
]
WORK_COLUMNS = ["work_title", "iswc", "writers"]
VERDICT_COLUMNS = ["is_match", "relation", "confidence", "score"]
ALIGNMENT_COLUMNS = [name for name in Alignment.model_fields if name != "path"]
CANDIDATE_COLUMNS = [
    *VERDICT_COLUMNS,
    "track_id",
    *TRACK_COLUMNS,
    *ALIGNMENT_COLUMNS,
    *WORK_COLUMNS,
]
FORMULA_STARTS = tuple("=+-@\t\r")
CUE_FRAMES_PER_SECOND = 75


def csv_line(cells: Iterable[object]) -> str:
    """An apostrophe keeps a spreadsheet from running text that looks like a formula."""
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(
        f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
        for cell in cells
    )
    return line.getvalue()


def candidate_cells(candidate: Candidate) -> list[object]:
    values = [getattr(candidate, name) for name in VERDICT_COLUMNS]
    return [
        *(round(value, 4) if isinstance(value, float) else value for value in values),
        *(getattr(candidate.track, name) for name in ["id", *TRACK_COLUMNS]),
        *(getattr(candidate.alignment, name, None) for name in ALIGNMENT_COLUMNS),
        *(getattr(candidate.track, name) for name in WORK_COLUMNS),
    ]


def timeline_csv(timeline: Timeline) -> str:
    return csv_line(CANDIDATE_COLUMNS) + "".join(
        map(csv_line, map(candidate_cells, timeline.matches))
    )


def cue_sheet(timeline: Timeline, filename: str) -> str:
    lines = [f"FILE {_quoted(filename)} {'MP3' if filename.lower().endswith('.mp3') else 'WAVE'}"]
    for number, match in enumerate(timeline.matches, 1):
        start = match.alignment.query_start_seconds if match.alignment else 0
        seconds, frames = divmod(round(start * CUE_FRAMES_PER_SECOND), CUE_FRAMES_PER_SECOND)
        lines.append(f"  TRACK {number:02} AUDIO")
        lines.append(f"    TITLE {_quoted(match.track.title or match.track.filename)}")
        if match.track.artist:
            lines.append(f"    PERFORMER {_quoted(match.track.artist)}")
        lines.append(f"    INDEX 01 {seconds // 60:02}:{seconds % 60:02}:{frames:02}")
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    """A cue sheet has no escapes."""
    return '"{}"'.format((clean_text(text) or "").replace('"', "'"))
