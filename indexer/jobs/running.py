"""What a job runs with: a catalogue, a way to report, and patience with its storage."""

import errno
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from typing import TYPE_CHECKING

from dbos import DBOS
from dbos import error as dbos_error
from sqlalchemy.exc import OperationalError

from indexer.errors import StorageError
from indexer.jobs.queue import PROGRESS_EVENT
from indexer.storage.settings import Settings
from model.errors import SamesongError
from model.runtime.processes import core_count
from model.runtime.progress import Epoch, Progress, Report

if TYPE_CHECKING:
    from indexer.catalogue import Catalogue

REPORT_SECONDS = 1.0
RETRY_SECONDS, RETRIES = 5, 180
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


log = logging.getLogger(__name__)


@contextmanager
def running(settings: Settings) -> Iterator[tuple[Catalogue, Reporter]]:
    """Clients read a job's error, so one whose text may hold paths is only logged."""
    from indexer.catalogue import Catalogue
    from model.runtime.device import use_threads

    use_threads(core_count() - 1)  # a thread that waits for a busy core holds up all the others
    try:
        with closing(Catalogue(settings)) as catalogue:
            yield catalogue, Reporter(str(DBOS.workflow_id))
    except Exception as error:
        is_full = isinstance(error, OSError) and error.errno in NO_ROOM
        if is_full or isinstance(error, StorageError | OperationalError):
            log.error("job %s: %s", DBOS.workflow_id, error)
            cause = "the database or the disk cannot be used; the worker's log has the cause"
            raise StorageError(cause) from None
        if isinstance(error, SamesongError):
            raise
        log.exception("job %s failed", DBOS.workflow_id)
        raise SamesongError(f"{type(error).__name__}; the worker's log has the details") from None


def patiently[T](settings: Settings, task: Callable[[Catalogue, Report], T]) -> T:
    """Start the task again while the disk is full or the database away, for a quarter hour."""
    for _ in range(RETRIES):
        with suppress(StorageError), running(settings) as (catalogue, report):
            return task(catalogue, report)
        time.sleep(RETRY_SECONDS)
    with running(settings) as (catalogue, report):
        return task(catalogue, report)


class Reporter:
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
            event = asdict(progress) | {"epochs": list(map(asdict, self.epochs))}
            with suppress(OperationalError):  # on a full disk, the work itself may still go on
                DBOS.set_event(PROGRESS_EVENT, event)
