"""Retraining, jobs and models."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from app.http.dependencies import ADMIN, HEAVY, GuardedRoute, JobQueue, OpenCatalogue
from app.schemas.admin import Estimate, Job, JobList, ModelList, ModelSummary
from indexer.jobs.queue import Kind
from indexer.models import outcomes, retraining
from indexer.models.activation import activate
from indexer.models.requests import Retraining
from indexer.scans.pending import discard_pending
from indexer.storage.features import count_lacking

router = APIRouter(prefix="/admin", tags=["admin"], dependencies=[ADMIN], route_class=GuardedRoute)

# With more tracks than this to embed, switching models is a job.
MOST_TRACKS_IN_REQUEST = 16


@router.post("/retrain", status_code=202)
def retrain(catalogue: OpenCatalogue, jobs: JobQueue, request: Retraining | None = None) -> Job:
    """Train a new model. It goes live only on a real gain, on works that it has not seen.

    While the same request is queued or running, the answer is that job.
    """
    request = request or Retraining()
    retraining.check_request(catalogue, request)
    return Job.model_validate(jobs.submit("retrain", request.model_dump(exclude_none=True)))


@router.post("/retrain/estimate", dependencies=[HEAVY])
def estimate_retraining(catalogue: OpenCatalogue, request: Retraining | None = None) -> Estimate:
    """The memory and time that this retraining would take on this machine. Nothing is started."""
    return Estimate.model_validate(retraining.estimate(catalogue, request or Retraining()))


@router.get("/jobs")
def list_jobs(
    jobs: JobQueue,
    limit: Annotated[int, Query(ge=1, le=1000, description="Jobs to return.")] = 50,
    kind: Annotated[list[Kind] | None, Query(description="Only jobs of these kinds.")] = None,
) -> JobList:
    """The newest jobs first."""
    return JobList.model_validate({"items": jobs.latest(limit, kind)})


@router.get("/jobs/{job_id}")
def get_job(jobs: JobQueue, job_id: str) -> Job:
    """A job's status, progress and result."""
    return Job.model_validate(jobs.get(job_id))


@router.delete("/jobs/{job_id}")
def cancel_job(catalogue: OpenCatalogue, jobs: JobQueue, job_id: str) -> Job:
    """Cancel a job that is queued or running. 409 if it has ended, or its model has gone live."""
    job = outcomes.cancel(catalogue, jobs, job_id)
    discard_pending(catalogue, job.id)
    return Job.model_validate(job)


@router.get("/models")
def list_models(catalogue: OpenCatalogue, jobs: JobQueue) -> ModelList:
    """The catalogue's models, which is active, and which were refused."""
    refusals, models = outcomes.refusals(jobs), catalogue.models.all()
    return ModelList(items=[ModelSummary.of(m, is_on, refusals.get(m.name)) for m, is_on in models])


@router.post("/models/{name}/activate", responses={202: {"model": Job}})
def activate_model(
    catalogue: OpenCatalogue, jobs: JobQueue, name: str, response: Response
) -> ModelSummary | Job:
    """Switch models, or roll back. If many tracks must be embedded first, the answer is a job."""
    model = catalogue.models.describe(name)
    recogniser = catalogue.models.load(model.id).recogniser
    if count_lacking(catalogue.database, recogniser.kinds) > MOST_TRACKS_IN_REQUEST:
        response.status_code = 202
        return Job.model_validate(jobs.submit("activate", {"model": model.name}))
    activate(catalogue, model.name)
    return ModelSummary.of(model, True, outcomes.refusals(jobs).get(model.name))
