"""Submit, watch and cancel jobs. DBOS keeps them, beside the catalogue."""

import json
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from dbos import DBOS, DBOSClient, EnqueueOptions, WorkflowStatus
from filelock import FileLock
from sqlalchemy import URL

from indexer.errors import BusyError, ConflictError, NotFoundError
from indexer.storage.database import database_url
from indexer.storage.settings import Settings
from model.runtime.files import PRIVATE_FILE, make_private

# Each queue runs one job at a time on a worker. Neither a scan nor a roll-back waits for hours of
# training, or for a month of scans to be checked again.
QUEUES = {
    "retrain": "models",
    "groups": "models",
    "activate": "activations",
    "scan": "scans",
    "recheck": "rechecks",
}
PROGRESS_EVENT = "progress"
# A worker takes only jobs of its own version. Change it when a workflow's steps change.
WORKFLOW_VERSION = "1"

Kind = Literal["retrain", "activate", "groups", "scan", "recheck"]
Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
STATUSES: dict[str, Status] = {
    "ENQUEUED": "queued",
    "PENDING": "running",
    "SUCCESS": "succeeded",
    "CANCELLED": "cancelled",
}


@dataclass(frozen=True)
class Job:
    id: str
    kind: str
    status: Status
    created_at: datetime
    request: dict[str, Any]
    progress: dict[str, Any] | None
    epochs: list[dict[str, Any]]
    result: dict[str, Any] | None
    error: str | None


def jobs_url(settings: Settings) -> str:
    """PostgreSQL gets a schema of its own; with SQLite, a file of its own keeps polling apart."""
    url = database_url(settings)
    if url.get_backend_name() == "sqlite":
        make_private(settings.data_dir / "jobs.sqlite")
        url = URL.create("sqlite", database=str(settings.data_dir / "jobs.sqlite"))
    return url.render_as_string(hide_password=False)


class Jobs:
    def __init__(self, settings: Settings) -> None:
        self._most_waiting = settings.max_waiting_jobs
        with FileLock(settings.data_dir / "migration.lock", mode=PRIVATE_FILE):
            DBOS.migrate(jobs_url(settings))
        self._client = DBOSClient(
            system_database_url=jobs_url(settings), retry_connection_errors=False
        )

    def submit(self, kind: Kind, request: dict[str, Any], job_id: str | None = None) -> Job:
        """The same request, while its job is unfinished, gives that job."""
        self.check_room()
        options: EnqueueOptions = {
            "workflow_name": kind,
            "workflow_id": job_id or str(uuid.uuid4()),
            "queue_name": QUEUES[kind],
            "app_version": WORKFLOW_VERSION,
        }
        if job_id is None:
            options["deduplication_id"] = f"{kind} {json.dumps(request, sort_keys=True)}"
            options["duplication_policy"] = "return-existing"
        return self.get(self._client.enqueue(options, request).get_workflow_id())

    def unfinished(self) -> int:
        waiting = ["ENQUEUED", "PENDING"]
        return len(self._client.list_workflows(status=waiting, load_input=False, load_output=False))

    def check_room(self) -> None:
        if self.unfinished() >= self._most_waiting:
            raise BusyError(f"the server is busy: {self._most_waiting} jobs are waiting")

    def get(self, job_id: str) -> Job:
        if not job_id.isprintable() or not (
            found := self._client.list_workflows(workflow_ids=[job_id])
        ):
            raise NotFoundError(f"there is no job {job_id!r}")
        return self._job(found[0])

    def latest(self, limit: int | None, kinds: list[Kind] | None = None) -> list[Job]:
        found = self._client.list_workflows(name=list(kinds or QUEUES), limit=limit, sort_desc=True)
        return list(map(self._job, found))

    def cancel(self, job_id: str) -> Job:
        status = self.get(job_id).status
        if status in ("succeeded", "failed"):
            raise ConflictError(f"the job has already {status}")
        self._client.cancel_workflow(job_id)
        return self.get(job_id)

    def close(self) -> None:
        self._client.destroy()

    def _job(self, workflow: WorkflowStatus) -> Job:
        progress = self._client.get_event(workflow.workflow_id, PROGRESS_EVENT, timeout_seconds=0)
        status = STATUSES.get(workflow.status, "failed")
        return Job(
            id=workflow.workflow_id,
            kind=workflow.name,
            status=status,
            created_at=datetime.fromtimestamp((workflow.created_at or 0) / 1000, UTC),
            request=workflow.input["args"][0] if workflow.input else {},
            epochs=progress.pop("epochs") if progress else [],
            progress=progress,
            result=workflow.output,
            error=str(workflow.error or "the worker kept stopping; is it short of memory?")
            if status == "failed"
            else None,
        )
