"""The catalogue, sorted into works and duplicates."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Path, Query

from app.exports.catalogue import groups_csv
from app.http.dependencies import (
    ADMIN,
    HEAVY,
    READER,
    GuardedRoute,
    IsAdmin,
    JobQueue,
    Offset,
    OpenCatalogue,
)
from app.http.downloads import Csv
from app.schemas.admin import Job
from app.schemas.groups import Acceptance, Group, GroupList, GroupPage, Merger, Split
from indexer.works import decisions, suggestions
from indexer.works.suggestions import group_of

router = APIRouter(tags=["groups"], route_class=GuardedRoute)


Number = Annotated[int, Path(description="The id of any of the group's tracks.")]


@router.post("/admin/groups", status_code=202, dependencies=[ADMIN])
def start_grouping(jobs: JobQueue) -> Job:
    """Group the whole catalogue anew, as a job."""
    return Job.model_validate(jobs.submit("groups", {}))


@router.get("/groups", dependencies=[READER])
def list_groups(
    catalogue: OpenCatalogue,
    is_admin: IsAdmin,
    limit: Annotated[int, Query(ge=1, le=200, description="Groups to return.")] = 20,
    offset: Offset = 0,
    show: Annotated[
        suggestions.Shown,
        Query(description="`open`: those that are not one work yet. `duplicates`: those with any."),
    ] = "all",
) -> GroupPage:
    """The groups of two or more tracks that the last grouping found."""
    with catalogue.database.reading() as session:
        page, total = suggestions.list_groups(session, catalogue.settings, limit, offset, show)
        made_at, is_stale = suggestions.last_grouping(session)
    items = [Group.of(group, is_admin) for group in page]
    return GroupPage(items=items, total=total, made_at=made_at, is_stale=is_stale)


@router.get("/groups.csv", response_class=Csv, dependencies=[READER, HEAVY])
def export_groups(catalogue: OpenCatalogue, is_admin: IsAdmin) -> Csv:
    """A row for every track of the last grouping. `path` is empty without the admin token."""
    with catalogue.database.reading() as session:
        return Csv("".join(groups_csv(session, catalogue.settings, is_admin)))


@router.get("/groups/{group}", dependencies=[READER])
def get_group(catalogue: OpenCatalogue, is_admin: IsAdmin, group: Number) -> Group:
    """The group that a track is in."""
    with catalogue.database.reading() as session:
        return Group.of(group_of(session, catalogue.settings, group), is_admin)


@router.post("/groups/{group}/accept", dependencies=[ADMIN])
def accept_group(catalogue: OpenCatalogue, group: Number, body: Acceptance | None = None) -> Group:
    """Give all of its tracks one work."""
    with catalogue.database.writing() as session:
        read = partial(group_of, session, catalogue.settings)
        decisions.accept(session, read(group), body.work_id if body else None)
        return Group.of(read(group), with_paths=True)


@router.post("/groups/{group}/merge", dependencies=[ADMIN])
def merge_groups(catalogue: OpenCatalogue, group: Number, body: Merger) -> Group:
    """Make one group and one work of two groups."""
    with catalogue.database.writing() as session:
        read = partial(group_of, session, catalogue.settings)
        decisions.merge(session, read(group), read(body.group), body.work_id)
        return Group.of(read(group), with_paths=True)


@router.post("/groups/{group}/split", dependencies=[ADMIN])
def split_group(catalogue: OpenCatalogue, group: Number, body: Split) -> GroupList:
    """Make two groups and two works of one group."""
    with catalogue.database.writing() as session:
        read = partial(group_of, session, catalogue.settings)
        sides = decisions.split(session, read(group), body.track_ids, body.work_id)
        return GroupList(items=[Group.of(read(side), with_paths=True) for side in sides])
