"""Assemble the FastAPI application."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.metadata import version

import anyio
import numpy as np
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse

from app import schemas
from app.access import Access
from app.routes import admin, health, scans, search, tracks
from indexer.catalogue import Catalogue
from indexer.comparison import compare
from indexer.errors import ConflictError, NotFoundError, StorageError
from indexer.jobs import Jobs
from indexer.metadata import clean_text
from model.audio import Audio
from model.errors import AudioTooLongError, SamesongError
from model.processes import core_count
from model.units import SAMPLE_RATE

STATUS_OF = {NotFoundError: 404, ConflictError: 409, AudioTooLongError: 413}

log = logging.getLogger(__name__)


def create_api(catalogue: Catalogue, host: str = "127.0.0.1") -> FastAPI:
    """`host` is the address that it will listen on, which decides whether reading needs a key."""

    @asynccontextmanager
    async def lifespan(api: FastAPI) -> AsyncIterator[None]:
        _warm_up(catalogue)
        with closing(Jobs(catalogue.settings)) as api.state.jobs:
            yield

    api = FastAPI(
        title="samesong",
        summary="Find the versions of a song in a music catalogue.",
        version=version("samesong"),
        lifespan=lifespan,
        max_body_size=catalogue.settings.max_upload_mb * 2**20,
        responses={"4XX": {"model": schemas.Error}},
        redoc_url=None,
    )
    api.state.catalogue = catalogue
    api.state.access = Access.configure(catalogue.settings, host)
    api.state.cores = anyio.Semaphore(core_count())
    for routes in (search, scans, tracks, admin, health):
        api.include_router(routes.router)
    api.get("/", include_in_schema=False)(lambda: RedirectResponse("docs"))
    api.exception_handler(SamesongError)(_refuse)
    api.exception_handler(StorageError)(_unavailable)
    api.exception_handler(RequestValidationError)(_invalid)
    return api


def _warm_up(catalogue: Catalogue) -> None:
    """Load the index and compile the kernels, so that the first query is as quick as any."""
    model = catalogue.models.active()
    noise = Audio(np.random.default_rng(0).random(5 * SAMPLE_RATE, np.float32), {}, "", [])
    compare(model.name, model.recogniser, noise, noise)
    catalogue.save_index(model)


async def _refuse(_: Request, error: SamesongError) -> JSONResponse:
    return JSONResponse({"detail": clean_text(str(error))}, STATUS_OF.get(type(error), 422))


async def _unavailable(_: Request, error: StorageError) -> JSONResponse:
    log.error("%s", error)
    detail = "the database cannot be used; the server's log has the cause"
    return JSONResponse({"detail": detail}, 503, {"Retry-After": "5"})


async def _invalid(request: Request, error: RequestValidationError) -> JSONResponse:
    causes = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
    return await _refuse(request, SamesongError("; ".join(causes)))
