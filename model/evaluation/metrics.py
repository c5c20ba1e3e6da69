"""Retrieval metrics. A query never counts as its own result."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from model.arrays import Floats, Ints
from model.errors import SamesongError

RESAMPLES = 2000


@dataclass(frozen=True)
class Metrics:
    queries: int
    tracks: int
    map: float  # mean average precision
    map_interval: tuple[float, float]  # at 95% confidence
    mr1: float  # mean rank of the first version
    top1: float  # share of queries with a version in first place


def queries_of(works: Ints) -> Ints:
    """The indices of the tracks that have another version."""
    _, work, counts = np.unique(works, return_inverse=True, return_counts=True)
    if not (counts > 1).any():
        raise SamesongError("nothing to evaluate: no work has two versions")
    return np.flatnonzero(counts[work] > 1)


def evaluate_scores(rows: Iterable[Floats], works: Ints) -> Metrics:
    """Metrics from the scores of all tracks for each of `queries_of(works)`, a row at a time."""
    queries = queries_of(works)
    precisions, first_ranks = np.zeros((2, len(queries)))
    for place, (query, row) in enumerate(zip(queries, rows, strict=True)):
        ranks = _version_ranks(row, query, works)
        precisions[place] = _average_precision(ranks)
        first_ranks[place] = ranks[0]
    return Metrics(
        queries=len(queries),
        tracks=len(works),
        map=float(precisions.mean()),
        map_interval=_interval(precisions, works[queries]),
        mr1=float(first_ranks.mean()),
        top1=float((first_ranks == 1).mean()),
    )


def average_precisions(rows: Iterable[Floats], works: Ints) -> Floats:
    """Of each query alone, from the same rows."""
    pairs = zip(queries_of(works), rows, strict=True)
    return np.array([_average_precision(_version_ranks(row, query, works)) for query, row in pairs])


def _average_precision(ranks: Ints) -> float:
    return float((np.arange(1, len(ranks) + 1) / ranks).mean())


def _version_ranks(scores: Floats, query: int, works: Ints) -> Ints:
    """A tie counts against the version, so that a model that says nothing scores badly."""
    related = works == works[query]
    unrelated = np.sort(-scores[~related])
    related[query] = False
    versions = np.sort(-scores[related])
    return np.searchsorted(unrelated, versions, side="right") + np.arange(1, len(versions) + 1)


def _interval(precisions: Floats, works: Ints) -> tuple[float, float]:
    """A bootstrap over works, since the versions of one work succeed and fail together."""
    _, work = np.unique(works, return_inverse=True)
    sums, counts = np.bincount(work, precisions), np.bincount(work)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(sums), size=len(sums)) for _ in range(RESAMPLES))
    low, high = np.quantile([sums[d].sum() / counts[d].sum() for d in draws], [0.025, 0.975])
    return float(low), float(high)
