"""Fit a calibration to trials, and judge it on works that the fit has not seen."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import scipy  # which loads its slower parts only when they are used
from scipy.special import expit, logsumexp

from model.arrays import Floats, Ints
from model.errors import SamesongError
from model.evaluation.metrics import queries_of
from model.evaluation.trials import Figures, Questioner, Trial, figures
from model.matching.calibration import Calibration, Prior, Stage, values_of
from model.matching.memory import MemorySource
from model.matching.verdict import is_copy, recording_proof
from model.recogniser import Recogniser
from model.runtime.processes import core_count
from model.runtime.progress import Progress, Report, quietly

FEWEST_WORKS, FEWEST_TRACKS = 20, 100
MOST_QUERY_TRACKS = 400  # each is asked with seven times; more would move no weight
FOLDS = 5
# A signal that is present for fewer of the true pairs keeps the weights that it has.
LEAST_PRESENT_VERSIONS = 20
# Pulls each weight towards 0, in units of its evidence's spread. It matters when data are few.
RIDGE = 0.3
FALSE_MATCH_SHARE = 0.005  # of absent songs; the threshold rises until it holds


class TooLittleDataError(SamesongError):
    pass


@dataclass(frozen=True)
class Calibrated:
    calibration: Calibration  # fitted on all works
    figures: list[Figures]  # each query judged by a fit on the other works


def check_enough(work_names: Iterable[str | None]) -> None:
    counts = Counter(work_names)
    works = sum(count > 1 for name, count in counts.items() if name is not None)
    if works < FEWEST_WORKS or counts.total() < FEWEST_TRACKS:
        raise TooLittleDataError(
            f"calibrating needs {FEWEST_WORKS} works with two or more versions each, among"
            f" {FEWEST_TRACKS} tracks; there are {works} among {counts.total()}"
        )


def calibrate(
    recogniser: Recogniser,
    tracks: Sequence[Mapping[str, bytes]],
    works: Ints,
    report: Report = quietly,
) -> Calibrated:
    """`tracks` are completed. A track whose work has no other is only there to distract."""
    trials = run_trials(Questioner(recogniser, MemorySource(tracks), works), report)
    fitter = Fitter(recogniser)
    return Calibrated(fitter.fit(trials), fitter.cross_validate(trials))


def run_trials(questioner: Questioner, report: Report = quietly) -> list[Trial]:
    queries = queries_of(questioner.works)
    first, *others = sorted(np.random.default_rng(0).permutation(queries)[:MOST_QUERY_TRACKS])
    trials = list(questioner.trials(first))  # alone, since it builds the indexes
    with ThreadPoolExecutor(core_count()) as pool:
        for done, some in enumerate(pool.map(lambda t: list(questioner.trials(t)), others), 2):
            trials += some
            report(Progress("calibrating", done, len(others) + 1))
    return trials


class Fitter:
    """Stage by stage: each signal is fitted to what the signals before it leave unexplained."""

    def __init__(self, recogniser: Recogniser) -> None:
        self.start = recogniser.calibration
        self.signals = [signal.name for signal in recogniser.signals]
        self.ranking_only = [f"{s.name}.{n}" for s in recogniser.signals for n in s.ranking_only]
        self.ties = {f"{s.name}.{n}": s.name for s in recogniser.signals for n in s.tied}

    def cross_validate(self, trials: Sequence[Trial]) -> list[Figures]:
        works = np.unique([trial.work for trial in trials], return_inverse=True)[1]
        fits = [
            self.fit([t for t, work in zip(trials, works, strict=True) if work % FOLDS != fold])
            for fold in range(FOLDS)
        ]
        outcomes = [t.outcome(fits[work % FOLDS]) for t, work in zip(trials, works, strict=True)]
        return figures(trials, outcomes)

    def fit(self, trials: Sequence[Trial]) -> Calibration:
        table = _Table(trials, Prior())
        if table.truth.sum() < LEAST_PRESENT_VERSIONS:
            raise TooLittleDataError("the model finds too few of these versions to calibrate on")
        first, prior = self._first_stage(table)
        calibration = Calibration({self.signals[0]: first}, prior, {})
        for count, signal in enumerate(self.signals[1:], 2):
            stage = self._later_stage(table, calibration, self.signals[:count])
            if stage := stage or self.start.stages.get(signal):
                calibration = replace(calibration, stages=calibration.stages | {signal: stage})
        calibration = replace(calibration, ranking=self._ranking(table, calibration))
        return replace(calibration, match_confidence=_threshold(table, calibration))

    def _names(self, table: "_Table", signals: Sequence[str]) -> list[list[str]]:
        """The evidence of these signals, in groups that get one weight each."""
        groups: dict[str, list[str]] = {}
        for name in table.values:
            if name.partition(".")[0] in signals and name not in self.ranking_only:
                groups.setdefault(self.ties.get(name, name), []).append(name)
        return list(groups.values())

    def _first_stage(self, table: "_Table") -> tuple[Stage, Prior]:
        names, usual = self._names(table, self.signals[:1]), table.hubness.mean()
        inputs = np.column_stack([table.summed(names), usual - table.hubness])
        bias, weights = _logistic(inputs, table.truth, -table.log_size, np.ones(len(inputs)))
        hubness_weight = max(weights[-1], 0)
        prior = Prior(
            hubness_weight=hubness_weight,
            usual_hubness=float(hubness_weight * usual - table.log_size.mean()),
        )
        return Stage(bias, _by_name(names, weights[:-1])), prior

    def _later_stage(
        self, table: "_Table", before: Calibration, signals: Sequence[str]
    ) -> Stage | None:
        presence = table.presence.get(signals[-1], np.zeros_like(table.truth))
        if presence @ table.truth < LEAST_PRESENT_VERSIONS or not self._names(table, signals[-1:]):
            return None
        names = self._names(table, signals)
        bias, weights = _logistic(
            table.summed(names), table.truth, table.log_odds(before), presence
        )
        return Stage(bias, _by_name(names, weights))

    def _ranking(self, table: "_Table", calibration: Calibration) -> dict[str, float]:
        """Weights under which the versions are likeliest to come first in their shortlists."""
        scores, weights = table.log_odds(calibration), {}
        groups = [rows for rows in table.rows if table.truth[rows].any()]
        for name in (name for name in self.ranking_only if name in table.values):
            weights[name] = _best_weight(scores, table.values[name], table.truth, groups)
            scores += weights[name] * table.values[name]
        return weights


class _Table:
    """The trials' pairs as columns. Those that share a recording teach nothing about versions."""

    def __init__(self, trials: Sequence[Trial], prior: Prior) -> None:
        kept = [
            [
                (p, true)
                for p, true in zip(t.pairs, t.is_version, strict=True)
                if not recording_proof(p)
            ]
            for t in trials
        ]
        pairs, counts = [pair for own in kept for pair, _ in own], list(map(len, kept))
        rows = list(map(values_of, pairs))
        self.truth = np.array([true for own in kept for _, true in own], float)
        self.rows = [slice(end - n, end) for end, n in zip(np.cumsum(counts), counts, strict=True)]
        self.sizes = [trial.size for trial in trials]
        names = dict.fromkeys(name for row in rows for name in row)
        self.values = {name: np.array([row.get(name, 0.0) for row in rows]) for name in names}
        self.presence = {
            name: np.array([p.evidence[name].presence if name in p.evidence else 0 for p in pairs])
            for name in dict.fromkeys(name for pair in pairs for name in pair.evidence)
        }
        self.is_original = np.array([not is_copy(pair) for pair in pairs])
        self.hubness = np.repeat([prior.hubness(own) or 0 for own in self._fits(prior)], counts)
        logs = [math.log(max(size, prior.smallest_catalogue)) for size in self.sizes]
        self.log_size = np.repeat(logs, counts)

    def summed(self, names: list[list[str]]) -> Floats:
        return np.column_stack([sum(self.values[name] for name in tied) for tied in names])

    def log_odds(self, calibration: Calibration) -> Floats:
        total = np.zeros(len(self.truth))
        for name, stage in calibration.stages.items():
            if name in self.presence:
                total += self.presence[name] * stage.log_odds(self.values)
        prior = calibration.prior
        for rows, fits, size in zip(self.rows, self._fits(prior), self.sizes, strict=True):
            total[rows] -= prior.penalty(fits, size)
        return total

    def _fits(self, prior: Prior) -> list[list[float]]:
        values = self.values.get(prior.evidence, np.zeros(len(self.truth)))
        return [values[rows][self.is_original[rows]].tolist() for rows in self.rows]


def _by_name(names: list[list[str]], weights: list[float]) -> dict[str, float]:
    return {name: weight for tied, weight in zip(names, weights, strict=True) for name in tied}


def _best_weight(scores: Floats, values: Floats, truth: Floats, groups: list[slice]) -> float:
    def loss(weight: float) -> float:
        totals = scores + weight * values
        return sum(logsumexp(totals[g]) - logsumexp(totals[g], b=truth[g]) for g in groups)

    return float(scipy.optimize.minimize_scalar(loss, bounds=(0, 50), options={"xatol": 0.05}).x)


def _threshold(table: _Table, calibration: Calibration) -> float:
    false = expit(table.log_odds(calibration)) * (1 - table.truth)
    highest = [false[rows].max(initial=0) for rows in table.rows]
    needed = np.quantile(highest, 1 - FALSE_MATCH_SHARE)
    return float(min(max(calibration.match_confidence, np.ceil(100 * needed) / 100), 0.99))


def _logistic(
    inputs: Floats, truth: Floats, offsets: Floats, presence: Floats
) -> tuple[float, list[float]]:
    """The likeliest bias and weights, if the log odds are offset + presence * (bias + w . x)."""
    centre, spread = inputs.mean(0), inputs.std(0) + 1e-9
    standard = np.column_stack([np.ones(len(inputs)), (inputs - centre) / spread])
    standard *= presence[:, None]
    ridge = RIDGE * (np.arange(standard.shape[1]) > 0)

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = offsets + standard @ weights
        total = (np.logaddexp(0, logits) - truth * logits).sum() + ridge @ weights**2 / 2
        return total, (expit(logits) - truth) @ standard + ridge * weights

    best = scipy.optimize.minimize(loss, np.zeros(standard.shape[1]), jac=True, method="L-BFGS-B").x
    weights = best[1:] / spread
    return float(best[0] - weights @ centre), weights.tolist()
