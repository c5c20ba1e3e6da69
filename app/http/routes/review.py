"""The queue of doubtful finds, and decisions on finds."""

from typing import Annotated

from fastapi import APIRouter, Query

from app.http.dependencies import (
    ADMIN,
    READER,
    GuardedRoute,
    Limit,
    Offset,
    OpenCatalogue,
    WithPath,
)
from app.schemas.scans import Find, FindPage
from indexer.scans import review

router = APIRouter(tags=["review"], route_class=GuardedRoute)


@router.get("/finds", dependencies=[READER])
def list_finds(
    catalogue: OpenCatalogue,
    status: Annotated[review.Status, Query(description="By default, the queue.")] = "doubtful",
    scan_id: Annotated[str | None, Query(description="Only this scan's.")] = None,
    limit: Limit = 100,
    offset: Offset = 0,
    with_path: WithPath = False,
) -> FindPage:
    """The finds of the kept scans that wait for a reviewer, or those of another status."""
    with catalogue.database.reading() as session:
        finds, total = review.list_finds(session, status, scan_id, limit, offset)
        return FindPage(items=[Find.of(find, with_path) for find in finds], total=total)


@router.get("/finds/{find_id}", dependencies=[READER])
def get_find(catalogue: OpenCatalogue, find_id: int, with_path: WithPath = False) -> Find:
    """One find of a kept scan."""
    with catalogue.database.reading() as session:
        return Find.of(review.get_find(session, find_id), with_path)


@router.post("/scans/{scan_id}/finds", status_code=201, dependencies=[ADMIN])
def add_find(catalogue: OpenCatalogue, scan_id: str, play: review.NewFind) -> Find:
    """Add a play that the search has missed, as a confirmed find."""
    with catalogue.database.writing() as session:
        return Find.of(review.add_find(session, scan_id, play))


@router.put("/finds/{find_id}/decision", dependencies=[ADMIN])
def decide(
    catalogue: OpenCatalogue, find_id: int, decision: review.Decision, with_path: WithPath = False
) -> Find:
    """Confirm, correct or reject a find. This replaces any earlier decision on it."""
    with catalogue.database.writing() as session:
        return Find.of(review.decide(session, find_id, decision), with_path)


@router.delete("/finds/{find_id}/decision", dependencies=[ADMIN])
def undo_decision(catalogue: OpenCatalogue, find_id: int, with_path: WithPath = False) -> Find:
    """Make a find what it was when it was found."""
    with catalogue.database.writing() as session:
        return Find.of(review.decide(session, find_id, None), with_path)
