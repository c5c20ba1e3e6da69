"""`samesong review`."""

from typing import Annotated, Any, Literal

import typer

from app.cli.commands.scans import open_database
from app.cli.options import AsJson
from indexer.terminal import make_cli
from model.errors import SamesongError

cli = make_cli("Confirm, correct or reject the finds of kept scans. The page lets you hear them.")

FindId = Annotated[int, typer.Argument(metavar="FIND", help="From `review list`.")]
Edge = Annotated[float | None, typer.Option(help="In seconds of the scanned recording.")]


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
    track: Annotated[int | None, typer.Option(help="The id of the track that is played.")] = None,
    relation: Literal["same_recording", "version"] | None = None,
    start: Edge = None,
    end: Edge = None,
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


def _decide(find_id: int, **fields: Any) -> None:
    from pydantic import ValidationError

    from app.cli import display
    from app.schemas.scans import Find
    from indexer.scans import review

    try:
        decision = review.Decision(**fields) if fields else None
    except ValidationError as error:
        problem = error.errors()[0]
        raise SamesongError(f"{problem['loc'][0]}: {problem['msg']}") from None
    with open_database().writing() as session:
        find = Find.of(review.decide(session, find_id, decision))
    display.show_finds([find])
