"""Decode and embed on a Ray cluster. This process still stores the results, in order."""

import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

from indexer.catalogue import Catalogue
from indexer.ingest.discovery import Problem
from indexer.ingest.run import Labels, Reader, from_file
from indexer.ingest.store import Arrival, Location
from model import checkpoints
from model.audio.decoders import Decoders
from model.errors import SamesongError
from model.recogniser import Recogniser
from model.runtime.device import choose_device, use_threads
from model.runtime.processes import ahead

FILES_AHEAD_PER_CORE = 3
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

    model, settings = catalogue.models.active(), catalogue.settings
    weights = ray.put(checkpoints.dump(model.recogniser))
    resources = ray.cluster_resources()
    cores = max(resources.get("CPU", 0), 1)
    gpu_share = 0 if settings.device == "cpu" else min(resources.get("GPU", 0) / cores, 1)
    prepare = ray.remote(_prepare).options(num_gpus=gpu_share, max_retries=RETRIES)
    limits = settings.device, settings.max_duration_seconds
    started = (prepare.remote(p, labels[p.path], weights, *limits) for p in places)
    yield from map(ray.get, ahead(started, FILES_AHEAD_PER_CORE * cores))


def _prepare(
    place: Location,
    labels: dict[str, Any],
    weights: bytes,
    device: str,
    max_seconds: float,
) -> Arrival | Problem:
    recogniser = _recogniser(weights, device)
    audio = _decoders().attempt(place.path, max_seconds, recogniser.extractors(query=False))
    result = from_file(place, labels, audio)
    if isinstance(result, Arrival):
        recogniser.complete([result.features])
    return result


_decoders = cache(Decoders)


@lru_cache(maxsize=1)
def _recogniser(weights: bytes, device: str) -> Recogniser:
    use_threads(1)
    return checkpoints.load(weights, choose_device(device))
