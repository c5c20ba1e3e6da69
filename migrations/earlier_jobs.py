"""The scans that earlier releases left in the jobs' database, and the rows that they become."""

from contextlib import closing
from dataclasses import replace

from sqlalchemy.orm import Session

from indexer.jobs.queue import Job, Jobs
from indexer.scans.finds import VERDICT, write_finds
from indexer.scans.records import label_scan
from indexer.storage.settings import Settings
from indexer.storage.tables.scans import Scan
from indexer.storage.tables.tracks import Track
from model.matching.verdict import RECORDING, Verdict


def earlier_jobs(settings: Settings) -> list[Job]:
    with closing(Jobs(settings)) as jobs:
        return [job for job in jobs.latest(None, ["scan"]) if "scan_id" not in job.request]


def convert(session: Session, job: Job) -> None:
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
    found = verdict.alignment
    assert found, "every match was aligned"
    track = session.get(Track, track_id) or Track(
        id=track_id,
        fields={},
        credits={},
        filename=f"track {track_id}",
        duration_seconds=found.track_end_seconds,
    )
    reason = RECORDING if verdict.relation == "same_recording" else "music"
    verdict = replace(verdict, is_match=True, matched_by=(reason,))
    seconds = scan.duration_seconds, track.duration_seconds
    return track, verdict.with_passages([found], *seconds)
