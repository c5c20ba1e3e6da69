"""`samesong review`."""

from typing import Annotated, Any, Literal

import typer

from app.cli.commands.scans import ScanId
from app.cli.opening import open_database
from app.cli.options import AsJson
from indexer.terminal import make_cli

cli = make_cli("Confirm, correct or reject the finds of kept scans. The page lets you hear them.")

FindId = Annotated[int, typer.Argument(metavar="FIND", help="From `review list`.")]
Relation = Literal["same_recording", "version"]
EDGE = typer.Option(help="In seconds of the scanned recording.")
TRACK_HELP = "The id of the track that is played."


@cli.command("list")
def list_finds(
    status: Annotated[
        Literal["doubtful", "sure", "confirmed", "rejected"], typer.Option(help="Which finds.")
    ] = "doubtful",
    scan: Annotated[str | None, typer.Option(help="Only those of the scan with this id.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="Finds to show.")] = 100,
    as_json: AsJson = False,
) -> None:
    """List the finds that wait for a reviewer."""
    from app.cli import display
    from app.schemas.scans import Find, FindPage
    from indexer.scans import records, review

    with open_database().reading() as session:
        scan_id = records.scan_starting(session, scan).id if scan else None
        finds, total = review.list_finds(session, status, scan_id, limit, 0)
        page = FindPage(items=list(map(Find.of, finds)), total=total)
    if as_json:
        print(page.model_dump_json())
    else:
        display.show_finds(page.items)
        if total > limit:
            print(f"the first {limit} of {total}")


@cli.command()
def confirm(
    find_id: FindId,
    work: Annotated[str | None, typer.Option(help="The id of the work that it counts for.")] = None,
    track: Annotated[int | None, typer.Option(help=TRACK_HELP)] = None,
    relation: Relation | None = None,
    start: Annotated[float | None, EDGE] = None,
    end: Annotated[float | None, EDGE] = None,
) -> None:
    """Make a find count, with any corrections. This replaces an earlier decision."""
    corrections = {"work_id": work, "track_id": track, "relation": relation}
    _decide(find_id, status="confirmed", start_seconds=start, end_seconds=end, **corrections)


@cli.command()
def reject(find_id: FindId) -> None:
    """Leave a find out of every report."""
    _decide(find_id, status="rejected")


@cli.command()
def undo(find_id: FindId) -> None:
    """Make a find what it was when it was found."""
    _decide(find_id)


@cli.command()
def add(
    scan_id: ScanId,
    track: Annotated[int, typer.Option(help=TRACK_HELP)],
    start: Annotated[float, EDGE],
    end: Annotated[float, EDGE],
    relation: Relation = "version",
) -> None:
    """Add a play that the search has missed, as a confirmed find."""
    from app.cli import display
    from app.schemas.scans import Find
    from indexer.scans import records, review
    from indexer.storage.metadata import validated

    given = {"track_id": track, "start_seconds": start, "end_seconds": end, "relation": relation}
    play = validated(review.NewFind, given)
    with open_database().writing() as session:
        find = Find.of(review.add_find(session, records.scan_starting(session, scan_id).id, play))
    display.show_finds([find])


def _decide(find_id: int, **fields: Any) -> None:
    from app.cli import display
    from app.schemas.scans import Find
    from indexer.scans import review
    from indexer.storage.metadata import validated

    decision = validated(review.Decision, fields) if fields else None
    with open_database().writing() as session:
        find = Find.of(review.decide(session, find_id, decision))
    display.show_finds([find])
