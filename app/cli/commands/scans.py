"""`samesong scan`, and `samesong scans` for those that are kept."""

import datetime as dt
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.arguments import chosen_form, files_under, started_decoders
from app.cli.dates import Since, Until, date_option
from app.cli.opening import open_database
from app.cli.options import AsCsv, AsJson, Words
from indexer.terminal import make_cli, showing_progress, tell
from model.errors import SamesongError

if TYPE_CHECKING:
    from indexer.scans.files import Outcome
    from indexer.scans.records import Record

cli = make_cli("List, open, check again and delete the scans that are kept.")

AsCue = Annotated[bool, typer.Option("--cue", help="Print a cue sheet.")]
Name = Annotated[str | None, typer.Option(help="The scan's name, in place of its file's.")]
ScanId = Annotated[str, typer.Argument(metavar="ID", help="From `scans list`.")]


def scan(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Audio or video files, or folders.")
    ],
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_cue: AsCue = False,
    name: Name = None,
    date: Annotated[
        dt.date | None, date_option("The programme's date; by default when its file last changed.")
    ] = None,
    repeat: Annotated[
        bool, typer.Option("--repeat", help="Count known audio again if its date is another.")
    ] = False,
    keep: Annotated[bool, typer.Option(help="Keep the scan, for review and reports.")] = True,
) -> None:
    """List the catalogue's works that are played in concerts, medleys or broadcasts."""
    form, files = chosen_form(json=as_json, csv=as_csv, cue=as_cue), files_under(paths)
    is_single = len(paths) == 1 and not paths[0].is_dir()
    if not is_single and (as_cue or name):
        raise SamesongError(f"{'--cue' if as_cue else '--name'} takes one file")
    decoders = started_decoders()
    from indexer.catalogue import Catalogue
    from indexer.scans.files import scan_files
    from indexer.scans.keeping import Filing
    from indexer.storage.settings import read_settings

    with closing(Catalogue(read_settings(), decoders)) as catalogue, showing_progress() as report:
        outcomes = scan_files(catalogue, files, Filing(name, date, keep, repeat), report, is_single)
        if is_single:
            (outcome,) = outcomes
            _print_one(outcome, form, name, date)
        elif _print_many(outcomes, form):
            raise typer.Exit(1)


@cli.command("list")
def list_scans(
    words: Words = None,
    since: Since = None,
    until: Until = None,
    as_json: AsJson = False,
) -> None:
    """List the kept scans, or search their names. The latest programme comes first."""
    from app.cli import display
    from app.schemas.scans import ScanPage, ScanSummary
    from indexer.scans import records

    text, period = " ".join(words or []), records.Period(since, until)
    with open_database().reading() as session:
        found, total = records.list_scans(session, text, period, None, 0)
    page = ScanPage(items=list(map(ScanSummary.brief, found)), total=total)
    if as_json:
        print(page.model_dump_json())
    else:
        display.show_scans(page.items)


@cli.command()
def show(
    scan_id: ScanId, as_json: AsJson = False, as_csv: AsCsv = False, as_cue: AsCue = False
) -> None:
    """Print a scan's timeline."""
    from indexer.scans import records

    form = chosen_form(json=as_json, csv=as_csv, cue=as_cue)
    with open_database().reading() as session:
        record = records.read_record(session, records.scan_starting(session, scan_id).id)
    if not (record.scan.checked_at or as_json):
        cause = record.scan.error or f"its status is {record.scan.status}"
        raise SamesongError(f"the scan has no timeline: {cause}")
    _print_timeline(record, form, record.scan.name)


@cli.command()
def edit(
    scan_id: ScanId,
    name: Name = None,
    date: Annotated[dt.date | None, date_option("The programme's date.")] = None,
) -> None:
    """Set a scan's name or date."""
    from indexer.scans import records

    with open_database().writing() as session:
        records.label_scan(found := records.scan_starting(session, scan_id), name, date)
    print(f"{found.date} {found.name}")


@cli.command()
def recheck(
    scan_ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    since: Since = None,
    until: Until = None,
) -> None:
    """Search kept scans again, without their files. Decisions stay.

    Without ids, those are searched that were last checked with other tracks or another model.
    """
    from indexer.catalogue import Catalogue
    from indexer.scans import keeping, records
    from indexer.storage.settings import read_settings

    if scan_ids and (since or until):
        raise SamesongError("give ids or dates, not both")
    with closing(Catalogue(read_settings())) as catalogue, showing_progress() as report:
        with catalogue.database.reading() as session:
            chosen = [records.scan_starting(session, start).id for start in scan_ids or []]
            chosen = chosen or keeping.stale_scans(session, records.Period(since, until))
        keeping.recheck_each(catalogue, chosen, report)
    print(f"{len(chosen)} checked again")


@cli.command()
def cancel(scan_id: ScanId) -> None:
    """Stop a scan that waits for the server's worker, or is being run by it."""
    from indexer.jobs.queue import Jobs
    from indexer.scans import pending, records
    from indexer.storage.settings import read_settings

    with (database := open_database()).reading() as session:
        found = records.scan_starting(session, scan_id)
    with closing(Jobs(read_settings())) as jobs:
        if not pending.cancel_scan(database, jobs, found.id):
            raise SamesongError(f"{found.name} neither waits nor runs")
    print(f"cancelled {found.name}")


@cli.command()
def delete(scan_ids: Annotated[list[str], typer.Argument(metavar="ID...")]) -> None:
    """Delete scans, with their decisions and their sound. No file of yours is touched."""
    from indexer.scans import records

    with open_database().writing() as session:
        chosen = {records.scan_starting(session, start).id for start in scan_ids}
        for scan_id in chosen:
            records.delete_scan(session, scan_id)
    print(f"{len(chosen)} deleted")


def _print_one(outcome: Outcome, form: str, name: str | None, date: dt.date | None) -> None:
    if not outcome.record:
        raise SamesongError(f"{outcome.file}: {outcome.error}")
    kept = outcome.record.scan
    if outcome.state == "skipped" or name not in (None, kept.name) or date not in (None, kept.date):
        tell(f"note: {outcome.file} is already kept as {kept.name} of {kept.date}")
    _warn(outcome.file, outcome.record)
    _print_timeline(outcome.record, form, outcome.file.name)


def _print_many(outcomes: Iterable[Outcome], form: str) -> int:
    """Returns how many failed. A table leaves out the files that were skipped."""
    from app.cli.printers import SCAN_PRINTERS
    from app.schemas.scans import Scan

    printer, counts = SCAN_PRINTERS[form](), Counter[str]()
    for outcome in outcomes:
        counts[outcome.state] += 1
        if not outcome.record:
            tell(f"error: {outcome.file}: {outcome.error}")
            printer.failure(outcome.file, str(outcome.error))
        elif outcome.state == "scanned" or form != "table":
            _warn(outcome.file, outcome.record)
            printer.scan(outcome.file, Scan.of(outcome.record))
    summary = ", ".join(f"{counts[state]} {state}" for state in ("scanned", "skipped", "failed"))
    (print if form == "table" else tell)(summary)
    return counts["failed"]


def _warn(file: Path, record: Record) -> None:
    for warning in record.scan.warnings:
        tell(f"warning: {file}: {warning}")


def _print_timeline(record: Record, form: str, filename: str) -> None:
    from app.cli import display
    from app.exports import answers, cue
    from app.schemas.scans import Scan

    answer = Scan.of(record)
    if form == "json":
        print(answer.model_dump_json())
    elif form == "csv":
        print(answers.timeline_csv(answer), end="")
    elif form == "cue":
        print(cue.cue_sheet(answer, filename), end="")
    else:
        display.show_timeline(answer)
