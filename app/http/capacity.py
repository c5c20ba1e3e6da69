"""Heavy requests take turns at the cores, and only so many may wait."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import anyio
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from indexer.errors import BusyError
from indexer.stopwatch import Stopwatch
from model.runtime.processes import core_count


class Capacity:
    """Used from the event loop alone, so a waiting request holds no thread.

    A request joins the queue only when its upload is complete, so a slow one keeps no one out.
    """

    def __init__(self, most_waiting: int, stopwatch: Stopwatch) -> None:
        self.most_waiting, self.stopwatch = most_waiting, stopwatch
        self.waiting = 0
        self._free = anyio.Semaphore(core_count(), fast_acquire=True)

    def check_room(self) -> None:
        if self.waiting >= self.most_waiting:
            raise BusyError(f"the server is busy: {self.most_waiting} requests are waiting")

    @asynccontextmanager
    async def core(self, request: Request) -> AsyncIterator[None]:
        self.check_room()
        with self.stopwatch("wait"):
            await self._turn(request)
        try:
            yield
        finally:
            self._free.release()

    async def _turn(self, request: Request) -> None:
        """Take a core, unless the client leaves first."""

        async def leave_with_client() -> None:
            with suppress(HTTPException):  # it has stalled in a body that the route does not read
                while (await request.receive())["type"] != "http.disconnect":
                    pass
            waiting.cancel_scope.cancel()

        has_core = False
        async with anyio.create_task_group() as waiting:
            waiting.start_soon(leave_with_client)
            self.waiting += 1
            try:
                await self._free.acquire()
            finally:
                self.waiting -= 1
            has_core = True
            waiting.cancel_scope.cancel()
        if not has_core:
            raise ClientDisconnect
