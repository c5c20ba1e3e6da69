"""What `/metrics` shows."""

from prometheus_client import CollectorRegistry, Gauge, Histogram, ProcessCollector, generate_latest

from app.http.capacity import Capacity
from indexer.catalogue import Catalogue
from indexer.jobs.queue import Jobs
from indexer.stopwatch import BUCKET_SECONDS
from indexer.storage.database import read_state


class Metrics:
    def __init__(self, catalogue: Catalogue, capacity: Capacity) -> None:
        self.catalogue, self.registry = catalogue, CollectorRegistry()
        self.registry.register(catalogue.stopwatch.histogram)
        ProcessCollector(registry=self.registry)
        self.requests = Histogram(
            "samesong_request_seconds",
            "Time to answer a request.",
            ["route", "status"],
            registry=self.registry,
            buckets=BUCKET_SECONDS,
        )
        self.tracks = self._gauge("tracks", "Tracks in the catalogue.")
        self.jobs = self._gauge("jobs_waiting", "Jobs that are queued or running.")
        waiting = self._gauge("requests_waiting", "Requests that wait for a core.")
        waiting.set_function(lambda: capacity.waiting)

    def render(self, jobs: Jobs) -> bytes:
        with self.catalogue.database.reading() as session:
            self.tracks.set(read_state(session).track_count)
        self.jobs.set(jobs.unfinished())
        return generate_latest(self.registry)

    def _gauge(self, name: str, description: str) -> Gauge:
        return Gauge(f"samesong_{name}", description, registry=self.registry)
