"""Assemble the FastAPI application."""

import logging
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from importlib.metadata import version
from pathlib import Path

import numpy as np
from anyio import to_thread
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from app.http.access import Access
from app.http.capacity import Capacity
from app.http.gate import Gate
from app.http.metrics import Metrics
from app.http.refusals import refusal
from app.http.routes import admin, groups, health, labels, page, playback, scans, search, tracks
from app.schemas.base import Error
from indexer.catalogue import Catalogue
from indexer.jobs.queue import Jobs
from indexer.search.comparison import compare
from model.audio.decoding import Audio
from model.errors import SamesongError
from model.runtime.processes import core_count
from model.units import SAMPLE_RATE

TENDING_SECONDS = 30
WARM_UP_SECONDS = 125  # long enough to have its repeats blended

log = logging.getLogger(__name__)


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
        _warm_up(catalogue)
        with closing(Jobs(catalogue.settings)) as api.state.jobs, _tending(catalogue):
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
    )
    state = api.state
    state.catalogue, state.examples = catalogue, examples or {}
    state.access = Access.configure(settings, host)
    state.capacity = Capacity(core_count(), settings.max_waiting_requests, catalogue.stopwatch)
    state.metrics = Metrics(catalogue, state.capacity)
    for routes in (search, scans, tracks, playback, labels, groups, admin, health, page):
        api.include_router(routes.router)
    for kind in (HTTPException, RequestValidationError):  # `Gate` meets all others
        api.exception_handler(kind)(_refuse)
    api.add_middleware(RequestBodyLimitMiddleware, settings.max_upload_mb * 2**20)  # if chunked
    api.add_middleware(Gate, state.access, state.metrics, settings.max_upload_mb)
    return api


def _warm_up(catalogue: Catalogue) -> None:
    """Load the index and compile the kernels, so that the first query is as quick as any."""
    catalogue.decoders.start()
    model = catalogue.models.active()
    samples = np.random.default_rng(0).random(WARM_UP_SECONDS * SAMPLE_RATE, np.float32)
    noise = Audio.of(samples, model.recogniser.extractors(query=True))
    compare(model.name, model.recogniser, noise, noise)
    catalogue.indexes.load(model.recogniser.signals)


@contextmanager
def _tending(catalogue: Catalogue) -> Iterator[None]:
    """Saving and rebuilding the index, and taking in a long indexer run, delay no query."""
    stopping = threading.Event()

    def tend() -> None:
        while not stopping.wait(TENDING_SECONDS):
            try:
                signals = catalogue.models.active().recogniser.signals
                catalogue.indexes.tend(signals)
                catalogue.indexes.load(signals)
            except (SamesongError, OSError) as error:
                log.warning("the index could not be tended: %s", error)

    threading.Thread(target=tend, daemon=True).start()
    try:
        yield
    finally:
        stopping.set()


async def _refuse(_: Request, error: Exception) -> Response:
    return refusal(error)
