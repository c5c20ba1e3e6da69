"""The process that runs jobs. When it starts again, DBOS resumes what it was doing."""

import os
import uuid

from dbos import DBOS
from filelock import FileLock

from indexer.jobs.queue import QUEUES, WORKFLOW_VERSION, Jobs, jobs_url
from indexer.jobs.stranded import requeue_stranded
from indexer.jobs.workflows import define_workflows
from indexer.storage.database import Database
from indexer.storage.settings import Settings
from model.runtime.files import PRIVATE_FILE, replacing

NICENESS = 10  # queries come first


def work(settings: Settings) -> None:
    """Run jobs for ever. A second worker on the same data folder stands by."""
    Database(settings).engine.dispose()  # refuses a newer release's, whose jobs are not ours
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    with FileLock(settings.data_dir / "worker.lock", mode=PRIVATE_FILE):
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
        define_workflows(settings)
        DBOS.launch()
        for queue in set(QUEUES.values()):
            DBOS.register_queue(queue, worker_concurrency=1)
        requeue_stranded(_worker_id(settings))


def _worker_id(settings: Settings) -> str:
    """Tied to the data folder, which holds the checkpoints that a job resumes from."""
    path = settings.data_dir / "worker-id"
    if not path.exists():
        with replacing(path) as partial:
            partial.write_text(uuid.uuid4().hex)
    return path.read_text()
