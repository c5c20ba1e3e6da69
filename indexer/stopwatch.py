"""How long each stage of a query takes, for Prometheus."""

from contextlib import AbstractContextManager
from typing import Literal

from prometheus_client import Histogram

BUCKET_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60)

Stage = Literal["wait", "decode", "embed", "shortlist", "align"]


class Stopwatch:
    def __init__(self) -> None:
        self.histogram = Histogram(
            "samesong_stage_seconds",
            "Time in each stage of a query.",
            ["stage"],
            registry=None,
            buckets=BUCKET_SECONDS,
        )

    def __call__(self, stage: Stage) -> AbstractContextManager[object]:
        return self.histogram.labels(stage).time()
