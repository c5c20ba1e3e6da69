"""A job whose end could not be stored, as on a full disk, would seem to run for ever."""

import logging
import time
from collections.abc import Callable
from functools import wraps
from typing import Any, NoReturn

from dbos import DBOS
from sqlalchemy.exc import OperationalError

from indexer.jobs.queue import QUEUES

LOOK_SECONDS = 10


log = logging.getLogger(__name__)
_running: set[str | None] = set()


def watched[T](workflow: Callable[..., T]) -> Callable[..., T]:
    @wraps(workflow)
    def run(request: dict[str, Any]) -> T:
        _running.add(DBOS.workflow_id)
        try:
            return workflow(request)
        finally:
            _running.discard(DBOS.workflow_id)

    return run


def requeue_stranded(worker_id: str) -> NoReturn:
    """Queue each job again that is ours and, at two looks in a row, only said to be running."""
    idle: dict[str, str] = {}
    while True:
        time.sleep(LOOK_SECONDS)
        try:
            ours = DBOS.list_workflows(
                status="PENDING", executor_id=worker_id, load_input=False, load_output=False
            )
            before = idle
            idle = {job.workflow_id: job.name for job in ours if job.workflow_id not in _running}
            for job_id in before.keys() & idle.keys():
                DBOS.resume_workflow(job_id, queue_name=QUEUES[idle.pop(job_id)])
        except OperationalError as error:
            log.warning("the jobs cannot be looked after: %s", error.orig)
