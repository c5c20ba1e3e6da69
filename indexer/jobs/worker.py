"""The process that runs jobs. When it starts again, DBOS resumes what it was doing."""

import logging
import os
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from dbos import DBOS
from dbos import error as dbos_error
from filelock import FileLock

from indexer.errors import StorageError
from indexer.jobs.queue import PROGRESS_EVENT, QUEUES, WORKFLOW_VERSION, Jobs, jobs_url
from indexer.models.requests import Retraining
from indexer.storage.database import Database
from indexer.storage.settings import Settings
from model.errors import SamesongError
from model.runtime.files import replacing
from model.runtime.processes import core_count
from model.runtime.progress import Epoch, Progress

if TYPE_CHECKING:
    from indexer.catalogue import Catalogue

REPORT_SECONDS = 1.0
RESTARTS = 5  # a job that takes its worker down this often has failed
NICENESS = 10  # queries come first

log = logging.getLogger(__name__)


def work(settings: Settings) -> None:
    """Run jobs for ever. A second worker on the same data folder stands by."""
    Database(settings).engine.dispose()  # refuses a newer release's, whose jobs are not ours
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    with FileLock(settings.data_dir / "worker.lock"):
        Jobs(settings).close()
        DBOS(
            config={
                "name": "samesong",
                "system_database_url": jobs_url(settings),
                "application_version": WORKFLOW_VERSION,
                "executor_id": _worker_id(settings),
                "log_level": "WARNING",
            }
        )
        _define_workflows(settings)
        DBOS.launch()
        for queue in set(QUEUES.values()):
            DBOS.register_queue(queue, worker_concurrency=1)
        threading.Event().wait()


def _worker_id(settings: Settings) -> str:
    """Tied to the data folder, which holds the checkpoints that a job resumes from."""
    path = settings.data_dir / "worker-id"
    if not path.exists():
        with replacing(path) as partial:
            partial.write_text(uuid.uuid4().hex)
    return path.read_text()


def _define_workflows(settings: Settings) -> None:
    # Imported only when a job comes, so that an idle worker stays small.
    @DBOS.workflow(name="retrain", max_recovery_attempts=RESTARTS)
    def retrain(request: dict[str, Any]) -> dict[str, Any]:
        from indexer.models.retraining import RetrainingRun

        with _running(settings) as (catalogue, report):
            base_id = DBOS.run_step({"name": "base"}, lambda: catalogue.models.active().id)
            name = f"retrained-{report.job_id[:8]}"
            base = catalogue.models.load(base_id)
            run = RetrainingRun(catalogue, Retraining(**request), base, name, report)
            try:
                result = DBOS.run_step({"name": "train"}, run.train_and_compare)
                if result["promoted"]:
                    DBOS.run_step({"name": "promote"}, run.promote)
            finally:
                run.clean_up()
            return result

    @DBOS.workflow(name="activate", max_recovery_attempts=RESTARTS)
    def switch(request: dict[str, Any]) -> dict[str, Any]:
        from indexer.models.activation import activate

        with _running(settings) as (catalogue, report):
            DBOS.run_step({"name": "activate"}, activate, catalogue, request["model"], report)
            return request

    @DBOS.workflow(name="groups", max_recovery_attempts=RESTARTS)
    def groups(_request: dict[str, Any]) -> dict[str, int]:
        from indexer.works.groups import find_groups

        with _running(settings) as (catalogue, report):
            return DBOS.run_step({"name": "groups"}, find_groups, catalogue, report)

    @DBOS.workflow(name="scan", max_recovery_attempts=RESTARTS)
    def scan(_request: dict[str, Any]) -> dict[str, Any]:
        from indexer.scans.pending import discard_pending, run_pending

        with _running(settings) as (catalogue, report):
            try:
                return DBOS.run_step(
                    {"name": "scan"}, run_pending, catalogue, report.job_id, report
                )
            finally:
                discard_pending(catalogue, report.job_id)


@contextmanager
def _running(settings: Settings) -> Iterator[tuple["Catalogue", "_Reporter"]]:
    from indexer.catalogue import Catalogue
    from model.runtime.device import use_threads

    use_threads(core_count() - 1)  # a thread that waits for a busy core holds up all the others
    catalogue = Catalogue(settings)
    try:
        yield catalogue, _Reporter(str(DBOS.workflow_id))
    except Exception as error:
        if isinstance(error, SamesongError) and not isinstance(error, StorageError):
            raise
        # The text of any other error may hold paths, and clients read a job's error.
        log.exception("job %s failed", DBOS.workflow_id)
        raise SamesongError(f"{type(error).__name__}; the worker's log has the details") from None
    finally:
        catalogue.close()


class _Reporter:
    """Publishes progress, and stops the work when its job has been cancelled."""

    def __init__(self, job_id: str) -> None:
        self.job_id = job_id
        self.epochs: list[Epoch] = []
        self.reported_at = 0.0

    def __call__(self, progress: Progress) -> None:
        new_epoch = len(progress.epochs) > len(self.epochs)
        if (
            new_epoch
            or progress.done == progress.total
            or time.monotonic() > self.reported_at + REPORT_SECONDS
        ):
            self.epochs = progress.epochs or self.epochs
            self.reported_at = time.monotonic()
            status = DBOS.get_workflow_status(self.job_id)
            if status and status.status == "CANCELLED":
                raise dbos_error.DBOSWorkflowCancelledError(f"job {self.job_id} was cancelled")
            DBOS.set_event(
                PROGRESS_EVENT, asdict(progress) | {"epochs": list(map(asdict, self.epochs))}
            )
