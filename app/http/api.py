"""Assemble the FastAPI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.metadata import version
from pathlib import Path

from anyio import to_thread
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from app.http.access import Access
from app.http.capacity import Capacity
from app.http.gate import Gate
from app.http.metrics import Metrics
from app.http.parameters import refuse_unused
from app.http.refusals import refusal
from app.http.routes import (
    admin,
    groups,
    health,
    labels,
    page,
    playback,
    report,
    review,
    scans,
    search,
    tracks,
    works,
)
from app.http.upkeep import Upkeep
from app.schemas.base import Error
from indexer.catalogue import Catalogue
from indexer.jobs.queue import Jobs
from model.runtime.processes import core_count


def create_api(
    catalogue: Catalogue, host: str = "127.0.0.1", examples: dict[str, Path] | None = None
) -> FastAPI:
    """`host` is the address that it will listen on, which decides whether reading needs a key.

    The page offers the `examples` to try, by name.
    """

    @asynccontextmanager
    async def lifespan(api: FastAPI) -> AsyncIterator[None]:
        # Heavy requests get threads of their own, so that light ones never wait for one.
        to_thread.current_default_thread_limiter().total_tokens += core_count()
        upkeep = api.state.upkeep.running(api.openapi)  # made once, and needed by every request
        with upkeep, closing(Jobs(catalogue.settings)) as api.state.jobs:
            yield

    settings = catalogue.settings
    api = FastAPI(
        title="samesong",
        summary="Find the versions of a song in a music catalogue.",
        version=version("samesong"),
        lifespan=lifespan,
        responses={status: {"model": Error} for status in ("4XX", 503)},
        docs_url=None,  # `page` serves a viewer that needs no other site
        redoc_url=None,
        dependencies=[Depends(refuse_unused)],
        generate_unique_id_function=lambda route: route.name,
        servers=[{"url": "."}],  # wherever the document is, so also under a proxy's prefix
    )
    state = api.state
    state.catalogue, state.examples = catalogue, examples or {}
    state.upkeep = Upkeep(catalogue)
    state.access = Access.configure(settings, host)
    state.capacity = Capacity(settings.max_waiting_requests, catalogue.stopwatch)
    state.metrics = Metrics(catalogue, state.capacity)
    for routes in (
        search,
        scans,
        review,
        report,
        tracks,
        works,
        playback,
        labels,
        groups,
        admin,
        health,
        page,
    ):
        api.include_router(routes.router)
    for kind in (HTTPException, RequestValidationError):  # `Gate` meets all others
        api.exception_handler(kind)(_refuse)
    api.add_middleware(RequestBodyLimitMiddleware, settings.max_upload_mb * 2**20)  # if chunked
    api.add_middleware(Gate, state.access, state.metrics, settings)
    return api


async def _refuse(_: Request, error: Exception) -> Response:
    return refusal(error)
