"""Fit a model's calibration to hearings, and draw how well its confidence keeps its word."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.optimize import minimize
from scipy.special import expit
from trials import Hearing

from model.arrays import Floats
from model.matching.verdict import Calibration, chance_factors, length_doublings, runner_up_fit

BIN_EDGES = (0, 0.01, 0.05, 0.2, 0.5, 0.8, 0.97, 1.001)


def fit(hearings: list[Hearing], calibration: Calibration) -> Calibration:
    """Chance from the unrelated pairs; then odds by logistic regression on all aligned pairs."""
    calibration = _rounded(calibration, _chance(hearings))
    hearings = [hearing.under(calibration) for hearing in hearings]
    rows = [
        (1, calibration.music(e.fit, e.melody), e.diction, -e.semitones, -doublings, -runners_up)
        for hearing in hearings
        for runners_up in [runner_up_fit([e.fit for e in hearing.heard]) or 0]
        for e in hearing.heard
        for doublings in [length_doublings(hearing.judge.query, e.contender.outline)]
    ]
    inputs = np.array(rows)
    intercept, slope, diction, key, length, runner_up_slope = _logistic(inputs, _truth(hearings))
    expected = np.log(hearings[0].judge.catalogue_size)
    usual = -runner_up_slope * inputs[:, -1].mean()
    constants = {
        "diction_weight": diction / slope,
        "key_cost": key / slope,
        "length_cost": length / slope,
        "offset": intercept - usual + expected,
        "slope": slope,
        "runner_up_slope": runner_up_slope,
        "usual_doubt": usual - expected,
    }
    return _rounded(calibration, constants)


def plot_reliability(path: Path, groups: dict[str, list[Hearing]]) -> None:
    figure = Figure((5.5, 4.5), 110, layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color="grey")
    for name, hearings in groups.items():
        stated = np.concatenate([hearing.confidences() for hearing in hearings])
        truth, bins = _truth(hearings), np.digitize(stated, BIN_EDGES)
        points = [(stated[bins == n].mean(), truth[bins == n].mean()) for n in np.unique(bins)]
        (line,) = axes.plot(*zip(*points, strict=True), label=name, linewidth=1)
        sizes = np.minimum(np.unique(bins, return_counts=True)[1], 100) * 1.5
        axes.scatter(*zip(*points, strict=True), sizes, color=line.get_color(), alpha=0.6)
    axes.set(xlabel="Stated confidence", ylabel="Share of candidates that are versions")
    axes.legend(title="A dot's area: candidates, up to 100", frameon=False)
    figure.savefig(path)


def _truth(hearings: list[Hearing]) -> Floats:
    return np.concatenate([hearing.is_version for hearing in hearings]).astype(float)


def _chance(hearings: list[Hearing]) -> dict[str, float]:
    rows = [
        (
            evidence.hypothesis.total,
            *chance_factors(hearing.judge.query, evidence.contender.outline),
        )
        for hearing in hearings
        for evidence, is_version in zip(hearing.heard, hearing.is_version, strict=True)
        if evidence.hypothesis.total and not is_version
    ]
    logs = np.log(rows)
    inputs, totals = np.column_stack([np.ones(len(logs)), logs[:, 1:]]), logs[:, 0]

    def loss(weights: Floats) -> float:  # least for the 99th percentile
        errors = totals - inputs @ weights
        return float(np.maximum(0.99 * errors, -0.01 * errors).sum())

    level, *exponents = minimize(loss, np.linalg.lstsq(inputs, totals)[0], method="Nelder-Mead").x
    names = "shorter_exponent", "longer_exponent", "background_exponent"
    return {"chance": np.exp(level), **dict(zip(names, exponents, strict=True))}


def _logistic(inputs: Floats, truth: Floats) -> Floats:
    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = inputs @ weights
        return (np.logaddexp(0, logits) - truth * logits).sum(), (expit(logits) - truth) @ inputs

    return minimize(loss, np.zeros(inputs.shape[1]), jac=True).x


def _rounded(calibration: Calibration, constants: dict[str, float]) -> Calibration:
    return replace(calibration, **{name: round(float(v), 3) for name, v in constants.items()})
