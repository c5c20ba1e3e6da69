"""A timeline as a cue sheet, which holds 99 tracks and knows neither overlaps nor escapes."""

from collections.abc import Iterator
from dataclasses import dataclass

from app.schemas.scans import Scan
from indexer.storage.metadata import clean_text
from model.matching.gaps import SHORTEST_SECONDS

FRAMES_PER_SECOND = 75
MOST_TRACKS = 99
LONGEST_TEXT = 80


@dataclass(frozen=True)
class _Entry:
    title: str
    performer: str | None
    start_seconds: float
    gap_start_seconds: float | None = None  # of what precedes it, and is no match


def cue_sheet(scan: Scan, filename: str) -> str:
    """A gap is the pregap of the next track. Further entries are indexes within the 99 tracks."""
    kind = "MP3" if filename.lower().endswith(".mp3") else "WAVE"
    lines, entries = [f"FILE {_quoted(filename, None)} {kind}"], list(_entries(scan))
    track, index, frame = 0, 0, -1
    for place, entry in enumerate(entries):
        marks = []
        if track <= place * min(len(entries), MOST_TRACKS) // len(entries):
            track, index = track + 1, 1
            lines += [f"  TRACK {track:02} AUDIO", f"    TITLE {_quoted(entry.title)}"]
            if entry.performer:
                lines.append(f"    PERFORMER {_quoted(entry.performer)}")
            if entry.gap_start_seconds is not None:
                marks.append((0, entry.gap_start_seconds))
        else:
            index += 1
            label = " - ".join(filter(None, (entry.performer, entry.title)))
            lines.append(f"    REM COMMENT {_quoted(label)}")
        for number, seconds in [*marks, (index, entry.start_seconds)]:
            frame = max(round(seconds * FRAMES_PER_SECOND), frame + 1)
            whole, rest = divmod(frame, FRAMES_PER_SECOND)
            lines.append(f"    INDEX {number:02} {whole // 60:02}:{whole % 60:02}:{rest:02}")
    return "\n".join(lines) + "\n"


def _entries(scan: Scan) -> Iterator[_Entry]:
    """The first begins with the file, and there is always one."""
    reached = 0.0
    for match in scan.matches or []:
        (start, end), track = match.span, match.track
        title, has_gap = track.title or track.filename, start - reached >= SHORTEST_SECONDS
        start = start if has_gap or reached else 0
        yield _Entry(title, track.artist, start, reached if has_gap else None)
        reached = max(reached, end)
    if not reached or scan.duration_seconds - reached >= SHORTEST_SECONDS:
        yield _Entry("(no match)", None, reached)


def _quoted(text: str, longest: int | None = LONGEST_TEXT) -> str:
    return '"{}"'.format((clean_text(text) or "").replace('"', "'")[:longest])
