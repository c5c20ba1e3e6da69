"""Keep a worker process running beside the server."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from app.logs import log_as_json
from indexer.storage.settings import Settings
from model.runtime.processes import follow_parent, spawning

CHECK_SECONDS, START_CHECK_SECONDS = 1.0, 0.05

log = logging.getLogger(__name__)


@contextmanager
def supervised_worker(settings: Settings, is_serving: Callable[[], bool]) -> Iterator[None]:
    """It starts after the server, which it would slow down, and is simply killed at the end: its
    job resumes at the next start."""
    stopping = threading.Event()

    def supervise() -> None:
        while not is_serving() and not stopping.wait(START_CHECK_SECONDS):
            pass
        while not stopping.is_set():
            worker = spawning().Process(target=_work, args=(settings,), name="worker")
            worker.start()
            while not stopping.wait(CHECK_SECONDS) and worker.is_alive():
                pass
            if not stopping.is_set():
                log.warning("the worker ended with status %s; starting another", worker.exitcode)
            worker.kill()
            worker.join()

    thread = threading.Thread(target=supervise, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def _work(settings: Settings) -> None:
    follow_parent()
    from indexer.jobs.worker import work

    log_as_json()
    try:
        work(settings)
    except Exception:
        log.exception("the worker failed")
