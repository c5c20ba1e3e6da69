"""Scan a long recording, as a job, and look after the scans that are kept."""

import datetime as dt
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Header, Query, Response
from fastapi.responses import PlainTextResponse

from app.exports import answers
from app.exports.cue import cue_sheet
from app.http.dependencies import (
    ADMIN,
    HEAVY,
    READER,
    Days,
    GuardedRoute,
    IsAdmin,
    JobQueue,
    Limit,
    Media,
    Offset,
    OpenCatalogue,
    WithPath,
    Words,
    upload_name,
)
from app.http.downloads import Csv, Mp3, ranged
from app.schemas.admin import Job
from app.schemas.scans import Scan, ScanChanges, ScanPage, ScanSummary
from indexer.errors import ConflictError
from indexer.jobs.queue import Jobs
from indexer.scans import pending, records
from indexer.scans.keeping import Filing, decode_programme
from indexer.scans.stored_features import listening_bytes, listening_size
from indexer.storage.database import Database
from indexer.storage.metadata import MAX_TEXT, clean_text
from model.errors import naming

router = APIRouter(tags=["scans"], route_class=GuardedRoute)


@router.post("/scans", status_code=202, dependencies=[READER, HEAVY])
def start_scan(
    is_admin: IsAdmin,
    catalogue: OpenCatalogue,
    jobs: JobQueue,
    file: Media,
    name: Annotated[
        str,
        Form(max_length=MAX_TEXT, description="By default the file's.", examples=["Morning show"]),
    ] = "",
    date: Annotated[
        dt.date | None,
        Form(description="Of the programme; by default today.", examples=["2027-01-02"]),
    ] = None,
    repeat: Annotated[
        bool, Form(description="Known audio was aired again on `date`.", examples=[False])
    ] = False,
) -> Scan:
    """Look for the catalogue's works in a concert, a medley or a broadcast.

    With the admin token the scan is kept, and known audio gives the scan that it has. Without it,
    the scan is found only by its id, and is in no list, review or report.
    """
    jobs.check_room()
    filing = Filing(clean_text(name) or upload_name(file), date, is_admin, repeat)
    with naming(upload_name(file)), catalogue.stopwatch("decode"):
        audio = decode_programme(catalogue, file.file, filing.keep)
    scan_id = pending.submit_scan(catalogue.database, jobs, audio, filing)
    return _scan(catalogue.database, jobs, scan_id)


@router.get("/scans", dependencies=[READER])
def list_scans(
    catalogue: OpenCatalogue,
    jobs: JobQueue,
    period: Days,
    q: Words = "",
    limit: Limit = 100,
    offset: Offset = 0,
) -> ScanPage:
    """The kept scans. `q` searches their names."""
    with catalogue.database.reading() as session:
        page, total = records.list_scans(session, q, period, limit, offset)
    return ScanPage(items=[_now(ScanSummary.brief(one), jobs, one) for one in page], total=total)


@router.post("/scans/recheck", status_code=202, dependencies=[ADMIN])
def recheck_scans(jobs: JobQueue, period: Days) -> Job:
    """Search again the kept scans that were last checked with other tracks or another model."""
    ends = {end: day and day.isoformat() for end, day in vars(period).items()}
    return Job.model_validate(jobs.submit("recheck", ends))


@router.get("/scans/{scan_id}", dependencies=[READER])
def get_scan(
    catalogue: OpenCatalogue, jobs: JobQueue, scan_id: str, with_path: WithPath = False
) -> Scan:
    """A scan's progress and, once it has succeeded, its timeline."""
    return _scan(catalogue.database, jobs, scan_id, with_path)


@router.patch("/scans/{scan_id}", dependencies=[ADMIN])
def edit_scan(catalogue: OpenCatalogue, jobs: JobQueue, scan_id: str, changes: ScanChanges) -> Scan:
    """Set a scan's name or date."""
    with catalogue.database.writing() as session:
        records.label_scan(records.get_scan(session, scan_id), changes.name, changes.date)
    return _scan(catalogue.database, jobs, scan_id)


@router.delete(
    "/scans/{scan_id}",
    response_model=Scan,
    responses={204: {"description": "It was deleted."}},
    dependencies=[ADMIN],
)
def delete_scan(catalogue: OpenCatalogue, jobs: JobQueue, scan_id: str) -> Scan | Response:
    """Cancel a scan that waits or runs. Delete any other, with its decisions and its sound."""
    if pending.cancel_scan(catalogue.database, jobs, scan_id):
        return _scan(catalogue.database, jobs, scan_id)
    with catalogue.database.writing() as session:
        records.delete_scan(session, scan_id)
    return Response(status_code=204)


@router.post("/scans/{scan_id}/recheck", status_code=202, dependencies=[ADMIN])
def recheck_scan(catalogue: OpenCatalogue, jobs: JobQueue, scan_id: str) -> Scan:
    """Search a kept scan again, or one that failed or was cancelled. Decisions stay."""
    pending.submit_recheck(catalogue.database, jobs, scan_id)
    return _scan(catalogue.database, jobs, scan_id)


@router.get("/scans/{scan_id}/audio", response_class=Mp3, dependencies=[READER])
def scan_audio(
    catalogue: OpenCatalogue,
    scan_id: str,
    wanted: Annotated[str, Header(alias="range", description="One range of bytes.")] = "",
) -> Response:
    """The listening copy of a kept scan, with range requests. 410 if it has none."""
    with catalogue.database.reading() as session:
        size = listening_size(session, records.get_scan(session, scan_id).id)
    return ranged(wanted, size, partial(listening_bytes, catalogue.database, scan_id), Mp3)


@router.get("/scans/{scan_id}/csv", response_class=Csv, dependencies=[READER])
def scan_as_csv(catalogue: OpenCatalogue, jobs: JobQueue, scan_id: str) -> Csv:
    """The timeline, a row for each match and each gap."""
    return Csv(answers.timeline_csv(_finished(catalogue.database, jobs, scan_id)))


@router.get("/scans/{scan_id}/cue", response_class=PlainTextResponse, dependencies=[READER])
def scan_as_cue_sheet(
    catalogue: OpenCatalogue,
    jobs: JobQueue,
    scan_id: str,
    filename: Annotated[
        str, Query(max_length=MAX_TEXT, description="Of the recording.")
    ] = "recording.wav",
) -> str:
    """The timeline as a cue sheet."""
    return cue_sheet(_finished(catalogue.database, jobs, scan_id), filename)


def _scan(database: Database, jobs: Jobs, scan_id: str, with_path: bool = False) -> Scan:
    with database.reading() as session:
        record = records.read_record(session, scan_id)
        return _now(Scan.of(record, with_path), jobs, record)


def _now[Shown: ScanSummary](shown: Shown, jobs: Jobs, summary: records.Summary) -> Shown:
    return shown.model_validate(dict(shown) | pending.standing(jobs, summary.scan))


def _finished(database: Database, jobs: Jobs, scan_id: str) -> Scan:
    scan = _scan(database, jobs, scan_id)
    if scan.matches is None:
        raise ConflictError(f"the scan has no timeline: its status is {scan.status}")
    return scan
