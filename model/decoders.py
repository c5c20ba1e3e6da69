"""Decode many files in parallel. Imports no torch, so that the workers start quickly."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from model.audio import Audio, decode
from model.errors import AudioError
from model.processes import core_count, process_pool

FILES_AHEAD_PER_WORKER = 2


def decode_all(paths: Sequence[Path], max_seconds: float) -> Iterator[Audio | AudioError]:
    """Each file's sound, or what is wrong with it, in order and in bounded memory."""
    done = 0
    while done < len(paths):
        try:
            for result in _in_parallel(paths[done:], max_seconds):
                done += 1
                yield result
        except BrokenProcessPool:
            # Any file in flight may be to blame. The next one is tried alone.
            yield _alone(paths[done], max_seconds)
            done += 1


def _in_parallel(paths: Sequence[Path], max_seconds: float) -> Iterator[Audio | AudioError]:
    workers = min(core_count(), len(paths))
    pending: deque[Future[Audio | AudioError]] = deque()
    with process_pool(workers) as pool:
        for path in paths:
            pending.append(pool.submit(_attempt, path, max_seconds))
            if len(pending) > FILES_AHEAD_PER_WORKER * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _alone(path: Path, max_seconds: float) -> Audio | AudioError:
    try:
        return next(_in_parallel([path], max_seconds))
    except BrokenProcessPool:
        return AudioError("the decoder crashed on this file")


def _attempt(path: Path, max_seconds: float) -> Audio | AudioError:
    try:
        return decode(path, max_seconds)
    except AudioError as error:
        return error
