"""Identify a recording, list a track's versions, compare two recordings."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from app.http.dependencies import (
    HEAVY,
    READER,
    GuardedRoute,
    Media,
    OpenCatalogue,
    WithPath,
    decode_upload,
)
from app.limits import DEFAULT_LIMIT, MOST_CANDIDATES, RERANK_HELP
from app.schemas.search import Identification, PairVerdict
from indexer.search import comparison, queries

router = APIRouter(tags=["search"], dependencies=[READER, HEAVY], route_class=GuardedRoute)

Limit = Annotated[int, Query(ge=1, le=MOST_CANDIDATES, description="Candidates to return.")]
Rerank = Annotated[int | None, Query(ge=0, le=MOST_CANDIDATES, description=RERANK_HELP)]
MatchesOnly = Annotated[bool, Query(description="Leave out the candidates that are no match.")]
MinConfidence = Annotated[
    float | None, Query(ge=0, le=1, description="Leave out the candidates below this confidence.")
]


async def _options(
    limit: Limit = DEFAULT_LIMIT,
    rerank: Rerank = None,
    matches_only: MatchesOnly = False,
    min_confidence: MinConfidence = None,
) -> queries.Options:
    return queries.Options(limit, rerank, matches_only, min_confidence)


Options = Annotated[queries.Options, Depends(_options)]


@router.post("/identify")
def identify(
    catalogue: OpenCatalogue, file: Media, options: Options, with_path: WithPath = False
) -> Identification:
    """Find the versions of the song in an audio or video file."""
    answer = queries.identify(catalogue, decode_upload(catalogue, file), options)
    return Identification.of(answer, with_path)


@router.get("/tracks/{track_id}/versions")
def versions(
    catalogue: OpenCatalogue, track_id: int, options: Options, with_path: WithPath = False
) -> Identification:
    """Find the other versions of a track in the catalogue."""
    return Identification.of(queries.versions(catalogue, track_id, options), with_path)


@router.post("/compare")
def compare(
    catalogue: OpenCatalogue, a: Media, b: Media, with_path: WithPath = False
) -> PairVerdict:
    """Say whether two files hold the same song. Key and tempo are those of `a` against `b`."""
    model = catalogue.models.active()
    query, track = decode_upload(catalogue, a), decode_upload(catalogue, b, query=False)
    return PairVerdict.of(comparison.compare(model.name, model.recogniser, query, track), with_path)
