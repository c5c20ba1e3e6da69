"""What became of the jobs that make or switch models."""

from indexer.catalogue import Catalogue
from indexer.errors import ConflictError
from indexer.jobs.queue import Job, Jobs
from indexer.models.requests import retrained_name
from indexer.storage.database import read_state
from indexer.storage.tables.features import Model

MOST_RETRAININGS = 1000


def refusals(jobs: Jobs) -> dict[str, str]:
    """Why each model that retraining left aside did not go live, by the model's name."""
    causes = {retrained_name(j.id): _refusal(j) for j in jobs.latest(MOST_RETRAININGS, ["retrain"])}
    return {name: cause for name, cause in causes.items() if cause}


def _refusal(job: Job) -> str | None:
    if job.status == "cancelled":
        return "its retraining was cancelled"
    if job.result and not job.result["promoted"]:
        return job.result.get("refusal", "it is worse than the model before")
    return job.error


def cancel(catalogue: Catalogue, jobs: Jobs, job_id: str) -> Job:
    """A job that is cancelled switches no model. If it has done so already, it is too late.

    A switch asks whether its job was cancelled while it holds the same lock as this does.
    """
    with catalogue.database.writing() as session:
        job = jobs.get(job_id)
        name = {"retrain": retrained_name(job.id), "activate": job.request.get("model")}
        active = session.get_one(Model, read_state(session).active_model_id).name
        if job.status in ("running", "succeeded") and active == name.get(job.kind):
            raise ConflictError(f"it is too late to cancel: {active} has gone live")
        return jobs.cancel(job_id)
