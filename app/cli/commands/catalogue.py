"""`samesong groups`, `check` and `migrate`: work on the catalogue as a whole."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.output import writing_csv
from indexer.terminal import showing_progress

OUTCOMES = {True: "repaired", False: "not repaired", None: "note"}


def groups(
    out: Annotated[
        Path, typer.Option(dir_okay=False, help="The CSV file to write, a row for each track.")
    ],
) -> None:
    """Sort the catalogue into works and duplicates."""
    from app.exports.catalogue import groups_csv
    from indexer.catalogue import Catalogue
    from indexer.storage.settings import read_settings
    from indexer.works.groups import find_groups
    from model.runtime.device import use_threads

    use_threads(1)  # tracks are searched side by side, a core each
    catalogue = Catalogue(read_settings())
    # Opened first, so that a place that cannot be written is known before hours of work.
    with writing_csv(out) as file:
        with showing_progress() as report:
            counts = find_groups(catalogue, report)
        with catalogue.database.reading() as session:
            file.writelines(groups_csv(session, catalogue.settings, with_paths=True))
    print(
        "{tracks} tracks: {groups} groups of two or more, {duplicates} duplicates".format(**counts)
    )


def check() -> None:
    """Verify the database, the features and the index, and repair what can be rebuilt."""
    from indexer.catalogue import Catalogue
    from indexer.check import check as find_faults
    from indexer.storage.settings import read_settings
    from model.errors import SamesongError

    settings = read_settings()
    if not settings.has_catalogue:
        raise SamesongError(f"there is no catalogue in {settings.data_dir}")
    sound = True
    with showing_progress() as report:
        for finding in find_faults(Catalogue(settings), report):
            print(f"{OUTCOMES[finding.repaired]}: {finding.text}")
            sound &= finding.repaired is not False
    if not sound:
        raise typer.Exit(1)
    print("the catalogue is sound")


def migrate() -> None:
    """Create or upgrade the database's tables. Every other command does so too, when it starts."""
    from indexer.jobs.queue import Jobs
    from indexer.storage.database import Database
    from indexer.storage.settings import read_settings

    settings = read_settings()
    Database(settings)
    Jobs(settings).close()
    print("the database is up to date")
