from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from app.http.dependencies import READER, JobQueue, OpenCatalogue
from app.schemas.admin import Health
from indexer.storage.database import read_state
from indexer.storage.tables.features import Model

router = APIRouter(tags=["health"])


@router.get("/health")
def health(request: Request, catalogue: OpenCatalogue) -> Health:
    """503 while the database cannot be read and, with the `progress`, until the index is ready."""
    request.app.state.upkeep.check_ready()
    with catalogue.database.reading() as session:
        state = read_state(session)
        model = session.get_one(Model, state.active_model_id)
        return Health(status="ok", model=model.name, tracks=state.track_count)


@router.get("/metrics", response_class=PlainTextResponse, dependencies=[READER])
def metrics(request: Request, jobs: JobQueue) -> PlainTextResponse:
    """This process's metrics, for Prometheus."""
    return PlainTextResponse(request.app.state.metrics.render(jobs), media_type=CONTENT_TYPE_LATEST)
