"""What the routes are handed."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Request, UploadFile

from indexer.catalogue import Catalogue
from indexer.jobs import Jobs
from indexer.metadata import clean_text
from model.audio import Audio, decode
from model.errors import naming


async def _catalogue(request: Request) -> Catalogue:
    return request.app.state.catalogue


async def _jobs(request: Request) -> Jobs:
    return request.app.state.jobs


async def _core(request: Request) -> AsyncIterator[None]:
    """Heavy requests wait here for a core, where they hold no thread that a light one needs."""
    async with request.app.state.cores:
        yield


OpenCatalogue = Annotated[Catalogue, Depends(_catalogue)]
JobQueue = Annotated[Jobs, Depends(_jobs)]
HEAVY = Depends(_core, scope="function")


def upload_name(upload: UploadFile) -> str:
    return clean_text(upload.filename) or "upload"


def decode_upload(catalogue: Catalogue, upload: UploadFile) -> Audio:
    with naming(upload_name(upload)):
        return decode(upload.file, catalogue.settings.max_duration_seconds)
