"""Scan a long recording, as a job."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import PlainTextResponse

from app import exports
from app.http.dependencies import (
    HEAVY,
    READER,
    GuardedRoute,
    JobQueue,
    Media,
    OpenCatalogue,
    WithPath,
    decode_upload,
)
from app.http.downloads import Csv
from app.schemas.scans import Scan, Timeline
from indexer.errors import ConflictError
from indexer.scans.pending import read_scan, submit_scan
from indexer.storage.metadata import MAX_TEXT

router = APIRouter(prefix="/scans", tags=["scans"], route_class=GuardedRoute)


@router.post("", status_code=202, dependencies=[READER, HEAVY])
def start_scan(catalogue: OpenCatalogue, jobs: JobQueue, file: Media) -> Scan:
    """Look for the catalogue's works in a concert, a medley or a broadcast."""
    jobs.check_room()
    audio = decode_upload(catalogue, file, catalogue.settings.max_scan_seconds)
    return Scan.model_validate(submit_scan(catalogue, jobs, audio))


@router.get("/{scan_id}", dependencies=[READER])
def get_scan(
    catalogue: OpenCatalogue, jobs: JobQueue, scan_id: str, with_path: WithPath = False
) -> Scan:
    """A scan's progress and, once it has succeeded, its timeline."""
    job, answer = read_scan(catalogue, jobs, scan_id)
    timeline = dict(Timeline.of(answer, with_path)) if answer else {}
    return Scan.model_validate(job).model_copy(update=timeline)


@router.get("/{scan_id}/csv", response_class=Csv, dependencies=[READER])
def scan_as_csv(catalogue: OpenCatalogue, jobs: JobQueue, scan_id: str) -> Csv:
    """The timeline, a row for each match."""
    return Csv(exports.timeline_csv(_timeline(catalogue, jobs, scan_id)))


@router.get("/{scan_id}/cue", response_class=PlainTextResponse, dependencies=[READER])
def scan_as_cue_sheet(
    catalogue: OpenCatalogue,
    jobs: JobQueue,
    scan_id: str,
    filename: Annotated[
        str, Query(max_length=MAX_TEXT, description="Of the recording.")
    ] = "recording.wav",
) -> str:
    """The timeline as a cue sheet."""
    return exports.cue_sheet(_timeline(catalogue, jobs, scan_id), filename)


def _timeline(catalogue: OpenCatalogue, jobs: JobQueue, scan_id: str) -> Timeline:
    job, answer = read_scan(catalogue, jobs, scan_id)
    if not answer:
        raise ConflictError(f"the scan has no timeline: its status is {job.status}")
    return Timeline.of(answer)
