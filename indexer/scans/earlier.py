"""Turn the scans that earlier releases left in the jobs' database into rows."""

from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

from sqlalchemy import delete
from sqlalchemy.orm import Session

from indexer.scans.finds import VERDICT, write_finds
from indexer.scans.records import label_scan
from indexer.storage.database import Database, database_url
from indexer.storage.settings import Settings
from indexer.storage.tables.scans import PendingConversion, Scan
from indexer.storage.tables.tracks import Track
from model.matching.verdict import RECORDING, Verdict

if TYPE_CHECKING:
    from indexer.jobs.queue import Job

CONVERSION = "scans"


def convert_earlier_scans(database: Database, settings: Settings) -> None:
    """Once, and in one transaction. The jobs themselves stay as they are."""
    with database.reading() as session:
        if not session.get(PendingConversion, CONVERSION):
            return
    jobs = _earlier_jobs(settings)
    with database.writing() as session:
        if session.get(PendingConversion, CONVERSION):
            for job in jobs:
                _convert(session, job)
            session.execute(delete(PendingConversion).filter_by(name=CONVERSION))


def _earlier_jobs(settings: Settings) -> list["Job"]:
    is_sqlite = database_url(settings).get_backend_name() == "sqlite"
    if is_sqlite and not (settings.data_dir / "jobs.sqlite").exists():
        return []
    from indexer.jobs.queue import Jobs  # slow to import

    with closing(Jobs(settings)) as jobs:
        return [job for job in jobs.latest(None, ["scan"]) if "scan_id" not in job.request]


def _convert(session: Session, job: "Job") -> None:
    """The migration has made the row of a scan that waits."""
    if not (scan := session.get(Scan, job.id)):
        status = job.status if job.status in ("succeeded", "cancelled") else "failed"
        scan = Scan(id=job.id, kept=bool(job.result), status=status, error=job.error)
    scan.created_at, scan.warnings = job.created_at, job.request.get("warnings", [])
    scan.has_audio, scan.duration_seconds = False, (job.result or {}).get("duration_seconds", 0)
    label_scan(scan, f"scan {job.id[:8]}", job.created_at.astimezone().date())
    session.add(scan)
    session.flush()
    if job.result:
        scan.model, scan.checked_at = job.result["model"], job.created_at
        matches = job.result["matches"]
        found = [_match(session, scan, match["track_id"], match["verdict"]) for match in matches]
        write_finds(session, scan, found, [])


def _match(session: Session, scan: Scan, track_id: int, stored: object) -> tuple[Track, Verdict]:
    """Nothing is known any more of a track that was deleted before the upgrade."""
    verdict = VERDICT.validate_python(stored)
    assert verdict.alignment, "every match was aligned"
    track = session.get(Track, track_id) or Track(
        id=track_id,
        fields={},
        credits={},
        filename=f"track {track_id}",
        duration_seconds=verdict.alignment.track_end_seconds,
    )
    reason = RECORDING if verdict.relation == "same_recording" else "music"
    verdict = replace(verdict, is_match=True, matched_by=(reason,))
    seconds = scan.duration_seconds, track.duration_seconds
    return track, verdict.with_passages([verdict.alignment], *seconds)
