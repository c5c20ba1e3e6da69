"""List, create, edit, merge and delete works. An id may hold slashes."""

from fastapi import APIRouter

from app.exports.catalogue import works_csv
from app.http.dependencies import (
    ADMIN,
    HEAVY,
    READER,
    GuardedRoute,
    Limit,
    Offset,
    OpenCatalogue,
    Words,
)
from app.http.downloads import Csv
from app.schemas.works import NewWork, OtherWork, Work, WorkPage, WorkWithTracks
from indexer.storage.metadata import WorkMetadata
from indexer.works import editing

router = APIRouter(tags=["works"], route_class=GuardedRoute)


@router.get("/works", dependencies=[READER])
def list_works(
    catalogue: OpenCatalogue, q: Words = "", limit: Limit = 100, offset: Offset = 0
) -> WorkPage:
    """Page through the works, or search them and their tracks. Case and accents are ignored."""
    with catalogue.database.reading() as session:
        items, total = editing.list_works(session, q, limit, offset)
    return WorkPage.model_validate({"items": items, "total": total})


@router.get("/works.csv", response_class=Csv, dependencies=[READER, HEAVY])
def export_works(catalogue: OpenCatalogue, q: Words = "") -> Csv:
    """A row for every work that is found, with its free fields."""
    with catalogue.database.reading() as session:
        return Csv("".join(works_csv(session, q)))


@router.get("/works/{work_id:path}", dependencies=[READER])
def get_work(
    catalogue: OpenCatalogue, work_id: str, limit: Limit = 100, offset: Offset = 0
) -> WorkWithTracks:
    """One work, with a page of its tracks."""
    with catalogue.database.reading() as session:
        work = editing.summary(session, work_id)
        return WorkWithTracks.of(work, editing.tracks_of(session, work.id, limit, offset))


@router.post("/works", status_code=201, dependencies=[ADMIN])
def create_work(catalogue: OpenCatalogue, work: NewWork) -> Work:
    """A work with no tracks yet. A track joins it by its `work_id`."""
    with catalogue.database.writing() as session:
        work_id = editing.create_work(session, work.id, work)
        return Work.model_validate(editing.summary(session, work_id))


@router.patch("/works/{work_id:path}", dependencies=[ADMIN])
def edit_work(catalogue: OpenCatalogue, work_id: str, changes: WorkMetadata) -> Work:
    """Set the fields that are given. Null clears one. Free fields that are not named stay."""
    with catalogue.database.writing() as session:
        editing.edit_work(session, work_id, changes)
        return Work.model_validate(editing.summary(session, work_id))


@router.post("/works/{work_id:path}/merge", dependencies=[ADMIN])
def merge_works(catalogue: OpenCatalogue, work_id: str, other: OtherWork) -> Work:
    """Take over another work's tracks, and its values where this work has none."""
    with catalogue.database.writing() as session:
        editing.merge_works(session, work_id, other.work_id)
        return Work.model_validate(editing.summary(session, work_id))


@router.delete("/works/{work_id:path}", status_code=204, dependencies=[ADMIN])
def delete_work(catalogue: OpenCatalogue, work_id: str) -> None:
    """Remove a work. Its tracks stay, with no work."""
    with catalogue.database.writing() as session:
        editing.delete_work(session, work_id)
