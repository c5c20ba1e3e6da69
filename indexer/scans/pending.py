"""A scan as a job: the server decodes it, a worker searches it."""

import uuid
from dataclasses import asdict
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import delete

from indexer.catalogue import Catalogue
from indexer.errors import BusyError, NotFoundError
from indexer.jobs.queue import Job, Jobs
from indexer.scans.results import Timeline
from indexer.scans.scan import scan
from indexer.search.queries import Candidate
from indexer.storage.tables.scans import PendingScan
from indexer.storage.tables.tracks import Track
from model.audio.decoding import Audio
from model.features import bundle, unbundle
from model.matching.verdict import Verdict
from model.runtime.progress import Report

VERDICT = TypeAdapter(Verdict)


def submit_scan(catalogue: Catalogue, jobs: Jobs, audio: Audio) -> Job:
    job_id = str(uuid.uuid4())
    with catalogue.database.writing() as session:
        session.add(PendingScan(job_id=job_id, features=bundle(audio.features)))
    try:
        return jobs.submit("scan", {"warnings": audio.warnings}, job_id)
    except BusyError:
        discard_pending(catalogue, job_id)
        raise


def run_pending(catalogue: Catalogue, job_id: str, report: Report) -> dict[str, Any]:
    with catalogue.database.reading() as session:
        features = unbundle(session.get_one(PendingScan, job_id).features)
    answer = scan(catalogue, features, report)
    matches = [{"track_id": m.track.id, "verdict": asdict(m.verdict)} for m in answer.matches]
    return {"model": answer.model, "duration_seconds": answer.duration_seconds, "matches": matches}


def discard_pending(catalogue: Catalogue, job_id: str) -> None:
    with catalogue.database.writing() as session:
        session.execute(delete(PendingScan).filter_by(job_id=job_id))


def read_scan(catalogue: Catalogue, jobs: Jobs, job_id: str) -> tuple[Job, Timeline | None]:
    """The tracks are shown as they are now, and those deleted since are left out."""
    job = jobs.get(job_id)
    if job.kind != "scan":
        raise NotFoundError(f"there is no job {job_id!r}")
    if not job.result:
        return job, None
    matches = []
    with catalogue.database.reading() as session:
        for match in job.result["matches"]:
            if track := session.get(Track, match["track_id"]):
                matches.append(Candidate(track, VERDICT.validate_python(match["verdict"])))
    model, seconds = job.result["model"], job.result["duration_seconds"]
    return job, Timeline(model, seconds, matches, [], warnings=job.request["warnings"])
