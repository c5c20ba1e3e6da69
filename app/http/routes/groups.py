"""The catalogue, sorted into works and duplicates."""

from typing import Annotated

from fastapi import APIRouter, Query

from app import exports
from app.http.dependencies import (
    ADMIN,
    HEAVY,
    READER,
    GuardedRoute,
    JobQueue,
    Offset,
    OpenCatalogue,
)
from app.http.downloads import Csv
from app.schemas.admin import Job
from app.schemas.groups import GroupPage
from indexer.works import groups

router = APIRouter(tags=["groups"], route_class=GuardedRoute)


@router.post("/admin/groups", status_code=202, dependencies=[ADMIN])
def start_grouping(jobs: JobQueue) -> Job:
    """Group the whole catalogue anew, as a job."""
    return Job.model_validate(jobs.submit("groups", {}))


@router.get("/groups", dependencies=[READER])
def list_groups(
    catalogue: OpenCatalogue,
    limit: Annotated[int, Query(ge=1, le=200, description="Groups to return.")] = 20,
    offset: Offset = 0,
) -> GroupPage:
    """The groups of two or more tracks that the last grouping found."""
    with catalogue.database.reading() as session:
        page, total = groups.list_groups(session, limit, offset)
    items = [{"group": members[0].group, "members": members} for members in page]
    return GroupPage.model_validate({"items": items, "total": total})


@router.get("/groups.csv", response_class=Csv, dependencies=[READER, HEAVY])
def export_groups(catalogue: OpenCatalogue) -> Csv:
    """A row for every track of the last grouping."""
    with catalogue.database.reading() as session:
        return Csv("".join(exports.groups_csv(groups.members(session))))
