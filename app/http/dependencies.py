"""What the routes are handed, and what they demand."""

import datetime as dt
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Annotated, Any

from fastapi import Depends, File, Query, Request, Response, UploadFile
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer

from indexer.catalogue import Catalogue
from indexer.jobs.queue import Jobs
from indexer.scans.records import Period
from indexer.storage.metadata import MAX_TEXT, clean_text
from indexer.storage.tracks import LARGEST_ID
from model.audio.decoding import Audio
from model.errors import naming


async def _catalogue(request: Request) -> Catalogue:
    return request.app.state.catalogue


async def _jobs(request: Request) -> Jobs:
    return request.app.state.jobs


async def _is_admin(request: Request) -> bool:
    return request.app.state.access.is_admin(request.headers)


async def _period(
    since: Annotated[dt.date | None, Query(description="The first programme date.")] = None,
    until: Annotated[dt.date | None, Query(description="The last programme date.")] = None,
) -> Period:
    return Period(since, until)


async def _core(request: Request) -> AsyncIterator[None]:
    async with request.app.state.capacity.core(request):
        yield


OpenCatalogue = Annotated[Catalogue, Depends(_catalogue)]
JobQueue = Annotated[Jobs, Depends(_jobs)]
IsAdmin = Annotated[bool, Depends(_is_admin)]
Days = Annotated[Period, Depends(_period)]
Media = Annotated[UploadFile, File(description="An audio or video file, in any common format.")]
Words = Annotated[str, Query(max_length=MAX_TEXT, description="Words that must all occur.")]
Limit = Annotated[int, Query(ge=1, le=1000, description="Items to return.")]
Offset = Annotated[int, Query(ge=0, le=LARGEST_ID, description="Items to skip.")]
WithPath = Annotated[bool, Query(alias="path", description="Add each alignment's `path`.")]

HEAVY = Depends(_core, scope="function")
# These two describe the routes. `Gate` checks the first, and `GuardedRoute` the second.
READER = Depends(HTTPBearer(scheme_name="API key or admin token", auto_error=False))
ADMIN = Depends(HTTPBearer(scheme_name="Admin token", auto_error=False))


class GuardedRoute(APIRoute):
    """FastAPI reads a whole upload before it runs a dependency. These checks come first."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            state = request.app.state
            if ADMIN in self.dependencies:
                state.access.check_admin(request.headers)
            if HEAVY in self.dependencies:
                state.upkeep.check_ready()
                state.capacity.check_room()
            return await handle(request)

        return guarded


def upload_name(upload: UploadFile) -> str:
    return clean_text(upload.filename) or "upload"


def decode_upload(
    catalogue: Catalogue, upload: UploadFile, max_seconds: float | None = None, query: bool = True
) -> Audio:
    with naming(upload_name(upload)), catalogue.stopwatch("decode"):
        return catalogue.decode(upload.file, max_seconds, query)
