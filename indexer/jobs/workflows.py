"""What each kind of job does, as steps that are not repeated after a restart."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import TYPE_CHECKING, Any

from dbos import DBOS

from indexer.jobs.queue import Kind
from indexer.jobs.running import patiently, running
from indexer.jobs.stranded import watched
from indexer.models.requests import Retraining, retrained_name
from indexer.storage.settings import Settings
from model.errors import SamesongError
from model.runtime.progress import Report

if TYPE_CHECKING:
    from indexer.catalogue import Catalogue

RESTARTS = 5  # a job that takes its worker down this often has failed


def define_workflows(settings: Settings) -> None:
    # Imported only when a job comes, so that an idle worker stays small.
    @_workflow("retrain")
    def retrain(request: dict[str, Any]) -> dict[str, Any]:
        from indexer.models.retraining import RetrainingRun

        with running(settings) as (catalogue, report):
            base_id = DBOS.run_step({"name": "base"}, lambda: catalogue.models.active().id)
            name = retrained_name(report.job_id)
            base = catalogue.models.load(base_id)
            run = RetrainingRun(catalogue, Retraining(**request), base, name, report)
            try:
                result = DBOS.run_step({"name": "train"}, run.train_and_compare)
                if result["promoted"]:
                    DBOS.run_step({"name": "promote"}, run.promote)
            finally:
                run.clean_up()
            return result

    @_workflow("activate")
    def switch(request: dict[str, Any]) -> dict[str, Any]:
        from indexer.models.activation import activate

        with running(settings) as (catalogue, report):
            DBOS.run_step({"name": "activate"}, activate, catalogue, request["model"], report)
            return request

    @_workflow("groups")
    def groups(_request: dict[str, Any]) -> dict[str, int]:
        from indexer.works.groups import find_groups

        with running(settings) as (catalogue, report):
            return DBOS.run_step({"name": "groups"}, find_groups, catalogue, report)

    @_workflow("scan")
    def scan(_request: dict[str, Any]) -> dict[str, Any]:
        return DBOS.run_step({"name": "scan"}, _scan, settings)

    @_workflow("recheck")
    def recheck(request: dict[str, str | None]) -> dict[str, int]:
        from indexer.scans.keeping import recheck_all
        from indexer.scans.records import Period

        period = Period(**{end: date.fromisoformat(day) for end, day in request.items() if day})

        def check(catalogue: Catalogue, report: Report) -> int:
            return recheck_all(catalogue, period, report)

        return {"scans": DBOS.run_step({"name": "recheck"}, patiently, settings, check)}


def _scan(settings: Settings) -> dict[str, Any]:
    from indexer.scans.pending import discard_pending, run_pending

    job_id = str(DBOS.workflow_id)
    try:
        return patiently(settings, lambda own, report: run_pending(own, job_id, report))
    except SamesongError as error:
        with suppress(SamesongError), running(settings) as (catalogue, _):
            discard_pending(catalogue, job_id, str(error))
        raise


def _workflow[T](name: Kind) -> Callable[[Callable[..., T]], Callable[..., T]]:
    return lambda run: DBOS.workflow(name=name, max_recovery_attempts=RESTARTS)(watched(run))
