"""The command behind `python -m indexer` and `samesong index`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from indexer.terminal import make_cli, run, showing_progress, tell
from model.errors import SamesongError
from model.runtime.processes import core_count


def index(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH...", help="Folders and audio files.")
    ] = None,
    manifest: Annotated[
        Path | None,
        typer.Option(
            help="A CSV file with the column path, and any of external_id, title, artist, album,"
            " year, isrc and work_id."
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
    from indexer.ingest.discovery import discover
    from indexer.ingest.manifest import read_manifest
    from indexer.storage.settings import read_settings

    paths = paths or []
    if not paths and (prune or not manifest):
        raise SamesongError("name a folder or a file to index")
    settings = read_settings()
    found = discover(paths, works_from_folders, data_dir=settings.data_dir)
    if manifest:
        listed = read_manifest(manifest)
        for column in listed.ignored_columns:
            tell(f"note: the manifest's column {column!r} is not used")
        found.add(listed.labels)
    for note in found.notes():
        tell(f"note: {note}")
    if not found.labels and not found.problems:
        raise SamesongError("found no audio files; nothing was changed")

    from indexer.catalogue import Catalogue
    from indexer.ingest.prune import prune as prune_folders
    from indexer.ingest.ray_reader import connect
    from indexer.ingest.run import decode_here, ingest
    from model.runtime.device import use_threads

    use_threads(core_count() // 3)  # decoding takes the rest
    catalogue = Catalogue(settings)
    reader = connect(ray) if ray else nullcontext(decode_here)
    with reader as read, showing_progress() as report:
        summary = ingest(catalogue, found.labels, report, read)
    failures = found.problems + summary.failures
    for kind, problems in (("warning", summary.warnings), ("failed", failures)):
        for problem in problems:
            tell(f"{kind}: {problem.path}: {problem.cause}")
    counts = summary.counts
    print(
        f"{counts['added']} added, {counts['replaced']} replaced, {counts['known']} already known,"
        f" {counts['unchanged']} unchanged, {len(failures)} failed"
    )
    if prune:
        pruned = prune_folders(catalogue, [path for path in paths if path.is_dir()])
        for folder in pruned.empty_folders:
            tell(f"note: {folder} is empty and may be an unmounted drive; its tracks were kept")
        print(f"{pruned.removed_tracks} removed")
    if failures and not counts:
        raise typer.Exit(1)


def main() -> None:
    cli = make_cli()
    cli.command(no_args_is_help=True)(index)
    run(cli, "python -m indexer")
