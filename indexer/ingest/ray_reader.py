"""Decode and embed on a Ray cluster. This process still stores the results, in order."""

import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from itertools import cycle
from typing import Any

import torch

from indexer.catalogue import Catalogue
from indexer.ingest.files.arrivals import Arrival, Location, from_file
from indexer.ingest.finding.discovery import Labels, Problem
from indexer.ingest.run import Reader
from model import checkpoints
from model.audio.decoders import Decoders
from model.audio.images import read_tracks
from model.errors import SamesongError
from model.features import Extractors
from model.recogniser import Recogniser
from model.runtime.batching import in_batches
from model.runtime.device import choose_device, use_threads
from model.runtime.processes import ahead

FILES_AHEAD_PER_CORE = 3
BATCHES_PER_GPU = 4  # at once, since part of the work on a batch is done on the CPU
RETRIES = 5  # of a file whose worker or node is lost


@contextmanager
def connect(address: str) -> Iterator[Reader]:
    if not importlib.util.find_spec("ray"):
        raise SamesongError("--ray needs Ray: install samesong with its extra, as in '.[ray]'")
    import ray

    try:
        ray.init(address, log_to_driver=False, logging_level="ERROR")
    except (ConnectionError, ValueError) as error:
        raise SamesongError(f"no Ray cluster answers at {address}") from error
    try:
        yield _read
    except ray.exceptions.RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise SamesongError(f"the Ray cluster failed; what was stored is kept: {cause}") from error
    finally:
        ray.shutdown()


def _read(
    catalogue: Catalogue, places: list[Location], labels: Labels
) -> Iterator[Arrival | Problem]:
    import ray

    recogniser, settings = catalogue.models.active().recogniser, catalogue.settings
    weights = ray.put(checkpoints.dump(recogniser))
    resources = ray.cluster_resources()
    gpus = 0 if settings.device == "cpu" else int(resources.get("GPU", 0))
    if not gpus and settings.device not in ("auto", "cpu"):
        raise SamesongError(f"the Ray cluster has no GPU for the device {settings.device!r}")

    prepare = ray.remote(_prepare).options(max_retries=RETRIES)
    job = settings.max_duration_seconds, ray.put(recogniser.extractors(query=False))
    started = (prepare.remote(p, labels[p.path], *job, None if gpus else weights) for p in places)
    results = map(ray.get, ahead(started, FILES_AHEAD_PER_CORE * max(resources.get("CPU", 0), 1)))
    # Ray shows each process only its own GPU, whatever that one's number.
    device = settings.device.partition(":")[0]
    yield from _completed_on_gpus(results, gpus, weights, device) if gpus else results


def _prepare(
    place: Location,
    labels: dict[str, Any],
    max_seconds: float,
    extractors: Extractors,
    weights: bytes | None,
) -> Arrival | Problem:
    """Decode a file and, if given the model's weights, embed it on this core."""
    audio = read_tracks(_decoders(), place.path, max_seconds, extractors, place.sheet)
    result = from_file(place, labels, audio)
    return _completed(_cpu_recogniser(weights), [result])[0] if weights else result


def _completed_on_gpus(
    results: Iterator[Arrival | Problem], gpus: int, weights: Any, device: str
) -> Iterator[Arrival | Problem]:
    """One process for each GPU takes whole batches: a CUDA context holds much of its memory."""
    import ray

    def columns(result: Arrival | Problem) -> int:
        return result.columns if isinstance(result, Arrival) else 1

    actor = ray.remote(_GpuWorker).options(
        num_gpus=1,
        num_cpus=0,
        max_concurrency=BATCHES_PER_GPU,
        max_restarts=RETRIES,
        max_task_retries=RETRIES,
    )
    workers = cycle([actor.remote(weights, device) for _ in range(gpus)])
    batches = in_batches(results, columns, torch.device("cuda"))
    started = (next(workers).complete.remote(batch) for batch in batches)
    for task in ahead(started, BATCHES_PER_GPU * gpus):
        yield from ray.get(task)


class _GpuWorker:
    def __init__(self, weights: bytes, device: str) -> None:
        use_threads(1)
        self.recogniser = checkpoints.load(weights, choose_device(device))

    def complete(self, batch: list[Arrival | Problem]) -> list[Arrival | Problem]:
        return _completed(self.recogniser, batch)


def _completed(recogniser: Recogniser, batch: list[Arrival | Problem]) -> list[Arrival | Problem]:
    arrivals = (result for result in batch if isinstance(result, Arrival))
    recogniser.complete([features for item in arrivals for features in item.features])
    return batch


_decoders = cache(Decoders)


@lru_cache(maxsize=1)
def _cpu_recogniser(weights: bytes) -> Recogniser:
    use_threads(1)
    return checkpoints.load(weights)
