"""Say whether two tracks are the same work."""

from fastapi import APIRouter

from app.http.dependencies import ADMIN, READER, GuardedRoute, OpenCatalogue
from app.schemas.groups import Label, LabelList
from indexer.works import labels

router = APIRouter(prefix="/tracks/{track_id}/labels", tags=["labels"], route_class=GuardedRoute)


@router.get("", dependencies=[READER])
def list_labels(catalogue: OpenCatalogue, track_id: int) -> LabelList:
    """What has been said of this track and others."""
    with catalogue.database.reading() as session:
        found = labels.labels_of(session, track_id)
    items = [{"track": track, "same_work": same_work} for track, same_work in found]
    return LabelList.model_validate({"items": items})


@router.put("/{other_id}", status_code=204, dependencies=[ADMIN])
def set_label(catalogue: OpenCatalogue, track_id: int, other_id: int, label: Label) -> None:
    """Retraining and grouping follow a label, also against a `work_id`."""
    with catalogue.database.writing() as session:
        labels.set_label(session, track_id, other_id, label.same_work)


@router.delete("/{other_id}", status_code=204, dependencies=[ADMIN])
def remove_label(catalogue: OpenCatalogue, track_id: int, other_id: int) -> None:
    """Undo a label."""
    with catalogue.database.writing() as session:
        labels.remove_label(session, track_id, other_id)
