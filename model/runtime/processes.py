"""Cores, memory, and child processes that never outlive their parent."""

import ctypes
import multiprocessing
import os
import platform
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from multiprocessing.context import SpawnContext

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
# On macOS, FAISS and torch each bring an OpenMP runtime. The second to start ends the process,
# and if it is allowed to stay, the two crash as soon as either starts a team of threads.
ONE_OPENMP_THREAD = {
    "KMP_DUPLICATE_LIB_OK": "TRUE",
    "KMP_WARNINGS": "FALSE",
    "OMP_NUM_THREADS": "1",
    "OMP_THREAD_LIMIT": "1",
}


def tune_process() -> None:
    """Call before numpy is imported. Child processes do so through `follow_parent`."""
    # Our numpy products are small. Threads inside them only fight with those around them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.platform == "darwin":
        os.environ.update(ONE_OPENMP_THREAD)
    # glibc gives arrays of a megabyte back to the system at once. Fetching their pages again
    # takes longer than the arithmetic on them.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 32 << 20)
        ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 64 << 20)


def core_count() -> int:
    """The cores that this process may use, which `taskset` or a container may have narrowed."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ahead[T](started: Iterable[T], count: float) -> Iterator[T]:
    """Give the tasks in order, while `count` later ones have already been started."""
    pending: deque[T] = deque()
    for task in started:
        pending.append(task)
        if len(pending) > count:
            yield pending.popleft()
    yield from pending


def spawning() -> SpawnContext:
    """Forking a process that has threads or a CUDA context is unsafe."""
    return multiprocessing.get_context("spawn")


def follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""
    tune_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
