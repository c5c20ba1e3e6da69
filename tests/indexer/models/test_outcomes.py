from contextlib import closing

import pytest

from indexer.jobs.queue import Jobs
from indexer.models import outcomes
from indexer.models.activation import activate
from indexer.models.requests import retrained_name
from tests.support.models import random_vinet


def test_a_job_cancelled_after_its_last_track_switches_no_model(catalogue):
    before = catalogue.models.active().name
    with closing(Jobs(catalogue.settings)) as jobs:
        job = jobs.submit("retrain", {})
        name = catalogue.models.add(retrained_name(job.id), random_vinet()).name

        def report(progress):
            if jobs.get(job.id).status == "cancelled":
                raise InterruptedError
            if (progress.done, progress.total) == (6, 6):
                outcomes.cancel(catalogue, jobs, job.id)

        with pytest.raises(InterruptedError):
            activate(catalogue, name, report)

        assert catalogue.models.active().name == before
        assert outcomes.refusals(jobs) == {name: "its retraining was cancelled"}
