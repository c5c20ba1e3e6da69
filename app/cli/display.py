"""Answers as people read them in a terminal."""

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from app.schemas.scans import Find, Gap, Scan, ScanSummary
from app.schemas.search import Candidate, Identification, PairVerdict, Verdict
from app.schemas.tracks import Track
from indexer.storage.metadata import clean_text
from model.evaluation.trials import Figures

RELATIONS = {"same_recording": "same recording", "version": "version", None: "no match"}
GAPS = {"music": "unknown music", "speech": "speech", "silence": "silence"}
NEAREST_SHOWN = 3
SHORT_ID = 8  # characters


def show_identification(name: str, answer: Identification) -> None:
    """All matches, and the few nearest tracks that are none."""
    console = Console()
    matches = [candidate for candidate in answer.candidates if candidate.is_match]
    others = [candidate for candidate in answer.candidates if not candidate.is_match]
    if matches:
        headline = f"matches {_label(matches[0].track)}"
    elif others:
        headline = "no match" if others[0].alignment else "not aligned, so no verdict"
    else:
        headline = "no match: the catalogue is empty (add music with `samesong index FOLDER`)"
    console.print(Text(f"{clean_text(name)}: {headline}", style="bold"), soft_wrap=True)
    if answer.candidates:
        console.print(_candidates(matches + others[:NEAREST_SHOWN]))


def show_timeline(scan: Scan) -> None:
    table = _table(Column("Track", overflow="fold"))
    parts: list[Find | Gap] = [*(scan.matches or []), *(scan.gaps or [])]
    for part in sorted(parts, key=lambda part: part.span):
        if isinstance(part, Find):
            table.add_row(Text(_found(part)), *_cells(part))
        else:
            table.add_row(f"({GAPS[part.kind]})", *[""] * 4, _stretch(*part.span), style="dim")
    console = Console()
    if not scan.matches:
        console.print("no match")
    if table.rows:
        console.print(table)


def show_scans(scans: list[ScanSummary]) -> None:
    table = _plain("Id", "Date", Column("Name", overflow="fold"), "Length", "Plays", "Doubtful")
    for scan in scans:
        plays = str(scan.match_count) if scan.status == "succeeded" else scan.status
        cells = clock(scan.duration_seconds), plays, str(scan.doubtful_count)
        table.add_row(scan.id[:SHORT_ID], str(scan.date), Text(scan.name), *cells)
    Console().print(table if scans else "no scans")


def show_finds(finds: list[Find]) -> None:
    names = (Column(name, overflow="fold") for name in ("Scan", "Track"))
    table = _plain("Find", *names, "When", "Conf.", "Status", "Counts")
    for find in finds:
        status = "doubtful edges" if find.doubt == "edges" else find.status
        cells = _stretch(*find.span), _percent(find), status, "yes" if find.is_match else "no"
        table.add_row(
            str(find.id), Text(f"{find.date} {find.scan_name}"), Text(_found(find)), *cells
        )
    Console().print(table if finds else "no finds")


def show_comparison(answer: PairVerdict) -> None:
    table = _table()
    table.add_row(*_cells(answer))
    Console().print(table)


def show_figures(rows: list[Figures]) -> None:
    headings = ["Query", "MAP", "Shortlisted", "Accepted", "False matches"]
    table = Table(*headings, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(
            f"{row.query_seconds} s" if row.query_seconds else "whole",
            f"{row.map:.3f}",
            f"{row.shortlisted:.1%}",
            f"{row.accepted:.1%}",
            f"{row.false_matches} of {row.queries}",
        )
    Console().print(table)


def _candidates(candidates: list[Candidate]) -> Table:
    table = _table(Column("Track", overflow="fold"))
    for candidate in candidates:
        style = None if candidate.is_match else "dim"
        table.add_row(Text(_label(candidate.track)), *_cells(candidate), style=style)
    return table


def _table(*first: Column) -> Table:
    return _plain(*first, "Verdict", "Conf.", "Key", "Tempo", "In query", "In track")


def _plain(*headings: Column | str) -> Table:
    columns = (Column(h, no_wrap=True) if isinstance(h, str) else h for h in headings)
    return Table(*columns, box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)


def _found(find: Find) -> str:
    """With the work that it counts for, unless the track's own title says it."""
    work = (
        find.work_title if find.work_id == find.track.work_id else find.work_title or find.work_id
    )
    counted = f", as {work}" if work and work != find.track.title else ""
    return _label(find.track) + (" (deleted)" if find.track.deleted else "") + counted


def _label(track: Track) -> str:
    return " - ".join(filter(None, (track.artist, track.title))) or track.filename


def _cells(verdict: Verdict) -> list[str]:
    if not (found := verdict.alignment):
        return []
    return [
        _reason(verdict),
        _percent(verdict),
        f"{found.key_shift_semitones:+d}",
        f"{found.tempo_ratio:.2f}",
        _stretch(found.query_start_seconds, found.query_end_seconds),
        _stretch(found.track_start_seconds, found.track_end_seconds),
    ]


def _reason(verdict: Verdict) -> str:
    if verdict.relation == "version" and verdict.matched_by:
        return f"version ({'+'.join(verdict.matched_by)})"
    return RELATIONS[verdict.relation]


def _percent(verdict: Verdict) -> str:
    return "" if verdict.confidence is None else f"{min(verdict.confidence, 0.99):.0%}"


def _stretch(start: float, end: float) -> str:
    return f"{clock(start)}-{clock(end)}"


def clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))
