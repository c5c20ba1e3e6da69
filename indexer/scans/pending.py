"""A scan as a job: the server decodes it, a worker searches it."""

import uuid
from contextlib import closing, suppress
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from indexer.catalogue import Catalogue
from indexer.errors import ConflictError, NotFoundError
from indexer.jobs.queue import Job, Jobs
from indexer.scans import keeping
from indexer.scans.keeping import Filing
from indexer.scans.records import delete_scan, end_job, get_scan
from indexer.storage.database import Database
from indexer.storage.tables.scans import Scan
from model.audio.decoding import Audio
from model.runtime.progress import Report

LOST = "its job is gone, as it is after a backup was restored"


def submit_scan(database: Database, jobs: Jobs, audio: Audio, filing: Filing) -> str:
    """Returns the scan's id. Known audio gives its scan, which is checked again if need be."""
    with database.writing() as session:
        if not (scan := keeping.known_scan(session, audio.digest, filing)):
            scan = keeping.new_scan(session, audio, filing)
            _submit(jobs, scan, scan.id)
        elif scan.checked_against != keeping.catalogue_mark(session):
            _resubmit(jobs, scan)
    return scan.id


def submit_recheck(database: Database, jobs: Jobs, scan_id: str) -> None:
    with database.writing() as session:
        scan = get_scan(session, scan_id)
        keeping.check_features(session, scan)
        _resubmit(jobs, scan)


def standing(jobs: Jobs, scan: Scan) -> dict[str, Any]:
    """What its job knows better than the row of a scan that waits."""
    if (job := _job_of(jobs, scan)) and job.status in ("queued", "running", "succeeded"):
        # If the job has succeeded, it did so after the row was read.
        return {
            "status": "queued" if job.status == "queued" else "running",
            "progress": job.progress,
        }
    if not scan.job_id:
        return {}
    status, error = _ending(job)
    return {"status": "succeeded" if scan.checked_at else status, "error": error, "job_id": None}


def run_pending(catalogue: Catalogue, job_id: str, report: Report) -> dict[str, Any]:
    """The job's result names the tracks. The timeline itself is in the catalogue."""
    with catalogue.database.writing() as session:  # waits until the scan has been committed
        scan = _waiting(session, job_id) or session.get(Scan, job_id)
    if not scan or scan.job_id != job_id:
        return {"scan_id": scan and scan.id}  # cancelled, deleted, or done before a restart
    result = keeping.search(catalogue, keeping.kept_features(catalogue, scan.id), report)
    with catalogue.database.writing() as session:
        if waiting := _waiting(session, job_id):
            keeping.finish(session, waiting, result)
    return {
        "scan_id": scan.id,
        "matches": [{"track_id": m.track.id} for m in result.timeline.matches],
    }


def discard_pending(catalogue: Catalogue, job_id: str, error: str | None = None) -> None:
    """Note that the job was cancelled or, with an `error`, has failed, if it was a scan's."""
    with catalogue.database.writing() as session:
        if scan := _waiting(session, job_id):
            end_job(session, scan, "failed" if error else "cancelled", error)


def cancel_scan(database: Database, jobs: Jobs, scan_id: str) -> bool:
    """False if it neither waits nor runs."""
    with database.writing() as session:
        scan = get_scan(session, scan_id)
        if not (job := _job_of(jobs, scan)) or not _is_unfinished(job):
            return False
        with suppress(ConflictError):  # it has failed in this moment
            jobs.cancel(job.id)
        end_job(session, scan, "cancelled")
    return True


def end_lost_scans(catalogue: Catalogue) -> int:
    """Settle the scans that wait for a job that is gone or over, and return their number.

    A kept one is marked as failed, and can be checked again. Any other is removed.
    """
    waiting = select(Scan).where(Scan.job_id.is_not(None))
    with catalogue.database.reading() as session:
        if not session.scalars(waiting).first():
            return 0
    with closing(Jobs(catalogue.settings)) as jobs, catalogue.database.writing() as session:
        pairs = [(scan, _job_of(jobs, scan)) for scan in session.scalars(waiting).all()]
        lost = [(scan, job) for scan, job in pairs if not _is_unfinished(job)]
        for scan, job in lost:
            end_job(session, scan, *_ending(job))
            if not (scan.kept or job):
                delete_scan(session, scan.id)
    return len(lost)


def _ending(job: Job | None) -> tuple[str, str | None]:
    """The status and the error of a scan whose job ended without a word to it."""
    if job and job.status == "cancelled":
        return "cancelled", None
    return "failed", (job and job.error) or LOST


def _waiting(session: Session, job_id: str) -> Scan | None:
    return session.scalars(select(Scan).filter_by(job_id=job_id)).first()


def _resubmit(jobs: Jobs, scan: Scan) -> None:
    if not _is_unfinished(_job_of(jobs, scan)):
        _submit(jobs, scan, str(uuid.uuid4()))


def _submit(jobs: Jobs, scan: Scan, job_id: str) -> None:
    """Within the scan's transaction, so that no scan waits without a job."""
    scan.status, scan.job_id, scan.error = "queued", job_id, None
    jobs.submit("scan", {"scan_id": scan.id}, job_id)


def _job_of(jobs: Jobs, scan: Scan) -> Job | None:
    with suppress(NotFoundError):
        return jobs.get(scan.job_id) if scan.job_id else None
    return None


def _is_unfinished(job: Job | None) -> bool:
    return job is not None and job.status in ("queued", "running")
