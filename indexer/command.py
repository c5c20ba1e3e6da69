"""The command behind `python -m indexer` and `samesong index`."""

import gc
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from indexer.terminal import make_cli, run, showing_progress, tell
from model.errors import SamesongError
from model.runtime.processes import core_count

if TYPE_CHECKING:
    from indexer.ingest.run import Summary


def index(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH...", help="Folders and audio files.")
    ] = None,
    manifest: Annotated[
        Path | None,
        typer.Option(
            help="A CSV file with the column path, and any of external_id, title, artist, album,"
            " year, isrc, work_id, work_title, iswc and writers. Other columns are kept as free"
            " fields."
        ),
    ] = None,
    works_from_folders: Annotated[
        bool,
        typer.Option("--works-from-folders", help="Each folder directly under a PATH is one work."),
    ] = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="Remove tracks whose files under a PATH are gone.")
    ] = False,
    ray: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Decode and embed on this Ray cluster, which sees the files at the same paths.",
        ),
    ] = None,
) -> None:
    """Add music to the catalogue. Unchanged files are skipped, so it is safe to run again."""
    from indexer.ingest.paths import gather
    from indexer.storage.settings import read_settings

    if not paths and (prune or not manifest):
        raise SamesongError("name a folder or a file to index")
    settings = read_settings()
    request = gather(paths or [], manifest, works_from_folders, settings.data_dir)
    for note in request.notes:
        tell(f"note: {note}")

    from indexer.catalogue import Catalogue
    from indexer.ingest.ray_reader import connect
    from indexer.ingest.run import decode_here, index_files
    from model.runtime.device import use_threads

    use_threads(core_count() // 3)  # decoding takes the rest
    catalogue = Catalogue(settings)
    gc.freeze()  # or the collector goes through all that torch has loaded, again and again
    reader = connect(ray) if ray else nullcontext(decode_here)
    with reader as read, showing_progress() as report:
        summary = index_files(catalogue, request, prune, report, read)
    _show(summary, prune)
    if summary.failures and not summary.counts:
        raise typer.Exit(1)


def _show(summary: Summary, pruned: bool) -> None:
    for kind, problems in (("warning", summary.warnings), ("failed", summary.failures)):
        for problem in problems:
            tell(f"{kind}: {problem.path}: {problem.cause}")
    for note in summary.notes:
        tell(f"note: {note}")
    counts = summary.counts
    print(
        f"{counts['added']} added, {counts['replaced']} replaced, {counts['known']} already known,"
        f" {counts['unchanged']} unchanged, {len(summary.failures)} failed"
    )
    if summary.completed:
        print(f"{summary.completed} given missing features")
    if pruned:
        print(f"{summary.removed} removed")


def main() -> None:
    cli = make_cli()
    cli.command(no_args_is_help=True)(index)
    run(cli, "python -m indexer")
