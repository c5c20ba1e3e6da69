from fastapi import APIRouter

from app import schemas
from app.dependencies import OpenCatalogue
from indexer.database import read_state
from indexer.tables import Model

router = APIRouter(tags=["health"])


@router.get("/health")
def health(catalogue: OpenCatalogue) -> schemas.Health:
    """Answers once the model and the index are loaded, and while the database can be read."""
    with catalogue.database.reading() as session:
        state = read_state(session)
        model = session.get_one(Model, state.active_model_id)
        return schemas.Health(status="ok", model=model.name, tracks=state.track_count)
