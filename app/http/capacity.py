"""Heavy requests take turns at the cores, and only so many may wait."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import anyio

from indexer.errors import BusyError
from indexer.stopwatch import Stopwatch


class Capacity:
    """Used from the event loop alone, so a waiting request holds no thread."""

    def __init__(self, cores: int, most_waiting: int, stopwatch: Stopwatch) -> None:
        self.cores, self.most_waiting, self.stopwatch = cores, most_waiting, stopwatch
        self._free = anyio.Semaphore(cores)
        self._admitted = 0

    @property
    def waiting(self) -> int:
        return self._admitted - (self.cores - self._free.value)

    @contextmanager
    def admission(self) -> Iterator[None]:
        if self._admitted >= self.cores + self.most_waiting:
            raise BusyError(f"the server is busy: {self.most_waiting} requests are waiting")
        self._admitted += 1
        try:
            yield
        finally:
            self._admitted -= 1

    @asynccontextmanager
    async def core(self) -> AsyncIterator[None]:
        with self.stopwatch("wait"):
            await self._free.acquire()
        try:
            yield
        finally:
            self._free.release()
