"""Answers as people read them in a terminal."""

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from app.schemas.scans import Timeline
from app.schemas.search import Candidate, Identification, PairVerdict, Verdict
from app.schemas.tracks import Track
from indexer.storage.metadata import clean_text
from model.evaluation.trials import Figures

RELATIONS = {"same_recording": "same recording", "version": "version", None: "no match"}
NEAREST_SHOWN = 3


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


def show_timeline(answer: Timeline) -> None:
    Console().print(_candidates(answer.matches) if answer.matches else "no match")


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
    headings = ["Verdict", "Conf.", "Key", "Tempo", "In query", "In track"]
    columns = (Column(heading, no_wrap=True) for heading in headings)
    return Table(*first, *columns, box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)


def _label(track: Track) -> str:
    return " - ".join(filter(None, (track.artist, track.title))) or track.filename


def _cells(verdict: Verdict) -> list[str]:
    if not (found := verdict.alignment):
        return []
    return [
        RELATIONS[verdict.relation],
        f"{min(verdict.confidence or 0, 0.99):.0%}",
        f"{found.key_shift_semitones:+d}",
        f"{found.tempo_ratio:.2f}",
        f"{clock(found.query_start_seconds)}-{clock(found.query_end_seconds)}",
        f"{clock(found.track_start_seconds)}-{clock(found.track_end_seconds)}",
    ]


def clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))
