"""`samesong works` and `samesong tracks`: the repertoire, and which work each track is of."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.opening import open_database
from app.cli.options import Words
from app.cli.output import writing_csv
from indexer.terminal import make_cli
from model.errors import SamesongError

if TYPE_CHECKING:
    from indexer.storage.metadata import WorkMetadata

cli = make_cli("List and edit the works, and settle the groups that `samesong groups` suggests.")

Out = Annotated[Path | None, typer.Option(dir_okay=False, help="Write the CSV to this file.")]
Value = Annotated[str | None, typer.Option(help="An empty text clears it.")]
Fields = Annotated[
    list[str] | None, typer.Option("--field", metavar="NAME=TEXT", help="A free field.")
]
TrackIds = Annotated[list[int], typer.Argument(metavar="TRACK_ID...")]
NamedWork = Annotated[
    str | None, typer.Option("--work", help="By default the work that they have, or a new one.")
]


def tracks(words: Words = None, out: Out = None) -> None:
    """List or search the tracks, as CSV with their works and free fields."""
    from app.exports.catalogue import tracks_csv

    with open_database().reading() as session, writing_csv(out) as file:
        file.writelines(tracks_csv(session, " ".join(words or [])))


@cli.command("list")
def list_works(words: Words = None, out: Out = None) -> None:
    """List or search the works, as CSV."""
    from app.exports.catalogue import works_csv

    with open_database().reading() as session, writing_csv(out) as file:
        file.writelines(works_csv(session, " ".join(words or [])))


@cli.command()
def show(work_id: str) -> None:
    """Print a work with its tracks, as JSON."""
    from app.schemas.works import WorkWithTracks
    from indexer.works.editing import summary, tracks_of

    with open_database().reading() as session:
        work = summary(session, work_id)
        answer = WorkWithTracks.of(work, tracks_of(session, work.id, None, 0))
    print(answer.model_dump_json(indent=2))


@cli.command()
def add(
    work_id: Annotated[str | None, typer.Argument(help="By default its ISWC, or a new id.")] = None,
    title: Value = None,
    iswc: Value = None,
    writers: Value = None,
    fields: Fields = None,
) -> None:
    """Create a work, and print its id."""
    from indexer.works.editing import create_work

    values = _values(fields, title=title, iswc=iswc, writers=writers)
    with open_database(create=True).writing() as session:
        created = create_work(session, _id(work_id), values)
    print(created)


@cli.command()
def edit(
    work_id: str,
    title: Value = None,
    iswc: Value = None,
    writers: Value = None,
    fields: Fields = None,
) -> None:
    """Change a work's title, ISWC, writers or free fields."""
    from indexer.works.editing import edit_work

    values = _values(fields, title=title, iswc=iswc, writers=writers)
    with open_database().writing() as session:
        edit_work(session, work_id, values)


@cli.command()
def delete(work_id: str) -> None:
    """Remove a work. Its tracks stay, with no work."""
    from indexer.works.editing import delete_work

    with open_database().writing() as session:
        delete_work(session, work_id)


@cli.command()
def merge(work_id: str, other_id: str) -> None:
    """Move the other work's tracks and values into the first, and remove it."""
    from indexer.works.editing import merge_works

    with open_database().writing() as session:
        merge_works(session, work_id, other_id)


@cli.command()
def assign(work_id: str, track_ids: TrackIds) -> None:
    """Give tracks a work, which is created if it is new."""
    from indexer.storage.metadata import Metadata
    from indexer.storage.tracks import edit_track

    with open_database().writing() as session:
        for track_id in track_ids:
            edit_track(session, track_id, Metadata(work_id=_id(work_id)))


@cli.command()
def accept(track_ids: TrackIds, work: NamedWork = None) -> None:
    """Make one work of the groups that these tracks are in, and print its id."""
    from indexer.storage.settings import read_settings
    from indexer.works import decisions
    from indexer.works.suggestions import group_of

    settings, (first, *others) = read_settings(), track_ids
    with open_database().writing() as session:
        decisions.accept(session, group_of(session, settings, first), _id(work))
        for other in others:
            ours, theirs = (group_of(session, settings, track) for track in (first, other))
            if ours.group != theirs.group:
                decisions.merge(session, ours, theirs, None)
        work_id = group_of(session, settings, first).work_id
    print(work_id)


@cli.command()
def split(track_ids: TrackIds, work: NamedWork = None) -> None:
    """Take these tracks out of their group, as a work of their own, and print its id."""
    from indexer.storage.settings import read_settings
    from indexer.works import decisions
    from indexer.works.suggestions import group_of

    settings = read_settings()
    with open_database().writing() as session:
        group = group_of(session, settings, track_ids[0])
        _, left = decisions.split(session, group, track_ids, _id(work))
        work_id = group_of(session, settings, left).work_id
    print(work_id or "they keep their several works")


def _id(work_id: str | None) -> str | None:
    from indexer.storage.metadata import Metadata, validated

    return validated(Metadata, {"work_id": work_id}).work_id


def _values(fields: list[str] | None, **values: str | None) -> WorkMetadata:
    from indexer.storage.metadata import WorkMetadata, validated

    if wrong := [field for field in fields or [] if field.find("=") < 1]:
        raise SamesongError(f"--field takes NAME=TEXT, not {wrong[0]!r}")
    given = {name: text for name, text in values.items() if text is not None}
    free = dict(field.split("=", 1) for field in fields or [])
    return validated(WorkMetadata, given | {"fields": free})
