"""Open the database, for the commands that need no model."""

from typing import TYPE_CHECKING

from model.errors import SamesongError

if TYPE_CHECKING:
    from indexer.storage.database import Database


def open_database(create: bool = False) -> Database:
    from indexer.storage.database import Database
    from indexer.storage.settings import read_settings
    from migrations.earlier_scans import convert_earlier_scans

    if not (settings := read_settings()).has_catalogue and not create:
        raise SamesongError(f"there is no catalogue in {settings.data_dir}")
    convert_earlier_scans(database := Database(settings), settings)
    return database
