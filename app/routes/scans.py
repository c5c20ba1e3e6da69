"""Scan a long recording, as a job."""

from fastapi import APIRouter, Depends, UploadFile

from app import schemas
from app.access import require_reader
from app.dependencies import HEAVY, JobQueue, OpenCatalogue, upload_name
from indexer.scan import read_long
from indexer.scan_jobs import read_scan, submit_scan
from model.errors import naming

router = APIRouter(prefix="/scans", tags=["scans"], dependencies=[Depends(require_reader)])


@router.post("", status_code=202, dependencies=[HEAVY])
def start_scan(catalogue: OpenCatalogue, jobs: JobQueue, file: UploadFile) -> schemas.Scan:
    """Look for the catalogue's works in a concert, a medley or a broadcast."""
    with naming(upload_name(file)):
        recording = read_long(catalogue, file.file)
    return schemas.Scan.model_validate(submit_scan(catalogue, jobs, recording))


@router.get("/{scan_id}")
def get_scan(catalogue: OpenCatalogue, jobs: JobQueue, scan_id: str) -> schemas.Scan:
    job, answer = read_scan(catalogue, jobs, scan_id)
    timeline = dict(schemas.Timeline.of(answer)) if answer else {}
    return schemas.Scan.model_validate(job).model_copy(update=timeline)
