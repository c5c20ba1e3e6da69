"""The step of an upgrade that fetches the scans of earlier releases from their jobs."""

from sqlalchemy import delete

from indexer.storage.database import Database
from indexer.storage.settings import Settings
from indexer.storage.tables.scans import PendingConversion

CONVERSION = "scans"


def convert_earlier_scans(database: Database, settings: Settings) -> None:
    """Once, and in one transaction. The jobs themselves stay as they are."""
    with database.reading() as session:
        if not session.get(PendingConversion, CONVERSION):
            return
    jobs = []
    if (
        database.engine.dialect.name != "sqlite"
        or settings.data_dir.joinpath("jobs.sqlite").exists()
    ):
        from migrations.earlier_jobs import convert, earlier_jobs  # slow to import

        jobs = earlier_jobs(settings)
    with database.writing() as session:
        if session.get(PendingConversion, CONVERSION):
            for job in jobs:
                convert(session, job)
            session.execute(delete(PendingConversion).filter_by(name=CONVERSION))
