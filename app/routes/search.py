"""Identify a recording, list a track's versions, compare two recordings."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, UploadFile

from app import schemas
from app.access import require_reader
from app.dependencies import HEAVY, OpenCatalogue, decode_upload
from app.limits import DEFAULT_LIMIT, DEFAULT_RERANK, MOST_CANDIDATES
from indexer import comparison, search

router = APIRouter(tags=["search"], dependencies=[Depends(require_reader), HEAVY])

Limit = Annotated[int, Query(ge=1, le=MOST_CANDIDATES, description="Candidates to return.")]
Rerank = Annotated[
    int,
    Query(ge=0, le=MOST_CANDIDATES, description="Tracks to align. With 0 there is no verdict."),
]


@router.post("/identify")
def identify(
    catalogue: OpenCatalogue,
    file: UploadFile,
    limit: Limit = DEFAULT_LIMIT,
    rerank: Rerank = DEFAULT_RERANK,
) -> schemas.Identification:
    """Find the versions of the song in an audio or video file."""
    audio = decode_upload(catalogue, file)
    return schemas.Identification.of(search.identify(catalogue, audio, limit, rerank))


@router.get("/tracks/{track_id}/versions")
def versions(
    catalogue: OpenCatalogue,
    track_id: int,
    limit: Limit = DEFAULT_LIMIT,
    rerank: Rerank = DEFAULT_RERANK,
) -> schemas.Identification:
    """Find the other versions of a track in the catalogue."""
    return schemas.Identification.of(search.versions(catalogue, track_id, limit, rerank))


@router.post("/compare")
def compare(catalogue: OpenCatalogue, a: UploadFile, b: UploadFile) -> schemas.PairVerdict:
    """Say whether two files hold the same song. Key and tempo are those of `a` against `b`."""
    model = catalogue.models.active()
    query, track = (decode_upload(catalogue, upload) for upload in (a, b))
    return schemas.PairVerdict.of(comparison.compare(model.name, model.recogniser, query, track))
