"""Accuracy and verdicts for whole tracks and excerpts; with --fit, the calibration's constants.

    python benchmarks/recognition.py DATASET [--distractors DIR]... [--fit]

Every work of the dataset must have exactly two versions, as in covers80.
"""

import argparse
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from app.limits import DEFAULT_RERANK
from indexer.datasets import read_dataset
from indexer.discovery import discover
from model.alignment import Aligner
from model.arrays import Floats, Ints
from model.checkpoints import load_bundled
from model.features import Features
from model.metrics import queries_of
from model.outline import Outline
from model.progress import quietly
from model.recogniser import Analysis, Recogniser
from model.similarity import Recordings, similarities
from model.units import COLUMN_SECONDS
from model.verdict import Calibration, chance_factors

EXCERPT_SECONDS = (None, 30, 20, 10)
EXCERPT_PLACES = (0.25, 0.55)  # shares of the track at which the excerpts start


@dataclass(frozen=True)
class Trial:
    """Queries of one length against the catalogue. Matrices are (queries, tracks)."""

    totals: Floats  # of the alignments; 0 outside the shortlist
    similarity: Floats
    queries: list[Outline]
    tracks: list[Outline]
    is_version: Ints
    is_unrelated: Ints


def run_trial(
    model: Recogniser, features: Features, tracks: list[Analysis], seconds: int | None
) -> Trial:
    works = features.works
    sources = np.repeat(queries_of(works), len(EXCERPT_PLACES) if seconds else 1)
    queries = [tracks[source] for source in sources]
    if seconds:
        starts = features.spans[sources, 1] * np.resize(EXCERPT_PLACES, len(sources))
        excerpts = (
            features.cqt(source, int(start), round(seconds / COLUMN_SECONDS))
            for source, start in zip(sources, starts, strict=True)
        )
        queries = [model.analyse([excerpt])[0] for excerpt in excerpts]
    sides = (Recordings.of([item.embeddings for item in side]) for side in (queries, tracks))
    similarity = similarities(*sides).numpy()
    similarity[np.arange(len(sources)), sources] = -1
    totals = np.zeros_like(similarity)
    for row, query in enumerate(queries):
        aligner = Aligner(query.outline.frames)
        for track in np.argsort(-similarity[row])[:-1][:DEFAULT_RERANK]:
            totals[row, track] = aligner.fit(tracks[track].outline.frames).total
    related = works[sources, None] == works
    outlines = ([item.outline for item in side] for side in (queries, tracks))
    return Trial(totals, similarity, *outlines, related & (similarity > -1), ~related)


def mean_precision(trial: Trial, scores: Floats) -> float:
    beaten_by = (scores >= scores[trial.is_version][:, None]) & trial.is_unrelated
    return float(np.mean(1 / (1 + beaten_by.sum(1))))


def strengths(trial: Trial, calibration: Calibration) -> Floats:
    sides = np.array(trial.queries)[:, None], np.array(trial.tracks)
    return np.vectorize(calibration.strength)(trial.totals, *sides)


def describe(trial: Trial, calibration: Calibration) -> str:
    """An absent song is a query whose own work is taken out of the catalogue."""
    strength = strengths(trial, calibration)
    scores = np.vectorize(calibration.score)(strength, trial.similarity)
    confidence = np.vectorize(calibration.confidence)(strength, len(trial.tracks))
    true, absent = confidence[trial.is_version], (confidence * trial.is_unrelated).max(1)
    threshold = calibration.match_confidence
    return (
        f"{mean_precision(trial, scores):.3f} | {mean_precision(trial, trial.similarity):.3f}"
        f" | {np.mean(true >= threshold):.0%} | {np.sum(absent >= threshold)} of {len(absent)}"
    )


def linear_quantile(inputs: Floats, values: Floats, share: float) -> Floats:
    def loss(weights: Floats) -> float:
        errors = values - inputs @ weights
        return float(np.maximum(share * errors, (share - 1) * errors).sum())

    return minimize(loss, np.linalg.lstsq(inputs, values)[0], method="Nelder-Mead").x


def fit(trials: list[Trial], calibration: Calibration) -> Calibration:
    """Chance from the unrelated pairs; then odds by logistic regression on all aligned pairs."""
    rows, labels = [], []
    for trial in trials:
        query, track = np.nonzero((trial.totals > 0) & (trial.is_version | trial.is_unrelated))
        factors = [
            chance_factors(trial.queries[q], trial.tracks[t])
            for q, t in zip(query, track, strict=True)
        ]
        rows.append(np.log(np.column_stack([trial.totals[query, track], factors])))
        labels.append(trial.is_version[query, track])
    logs, truth = np.concatenate(rows), np.concatenate(labels)
    predictors = np.column_stack([np.ones(len(logs)), logs[:, 1:]])
    law = linear_quantile(predictors[~truth], logs[~truth, 0], 0.99)
    inputs = np.column_stack([np.ones(len(logs)), np.exp(logs[:, 0] - predictors @ law)])

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = inputs @ weights
        return (np.logaddexp(0, logits) - truth * logits).sum(), (expit(logits) - truth) @ inputs

    intercept, slope = minimize(loss, np.zeros(2), jac=True).x
    constants = {
        "chance": np.exp(law[0]),
        "shorter_exponent": law[1],
        "longer_exponent": law[2],
        "background_exponent": law[3],
        "offset": intercept + np.log(len(trials[0].tracks)),
        "slope": slope,
    }
    return replace(calibration, **{name: round(float(v), 3) for name, v in constants.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--distractors", type=Path, action="append", default=[])
    parser.add_argument("--fit", action="store_true")
    options = parser.parse_args()
    dataset, model = read_dataset(options.dataset), load_bundled()
    dataset.works |= dict.fromkeys(discover(options.distractors).labels)
    with tempfile.TemporaryDirectory() as folder:
        features = Features.write(Path(folder), dataset.examples(model.device, 3600, quietly))
        tracks = [model.analyse([features.cqt(track)])[0] for track in range(len(features))]
        trials = [run_trial(model, features, tracks, seconds) for seconds in EXCERPT_SECONDS]
    calibration = fit(trials, model.calibration) if options.fit else model.calibration
    print(f"{len(tracks)} tracks; {calibration}")
    print("| Query | MAP | MAP, index alone | Versions accepted | Absent songs accepted |")
    for seconds, trial in zip(EXCERPT_SECONDS, trials, strict=True):
        print(f"| {f'{seconds} s' if seconds else 'whole'} | {describe(trial, calibration)} |")


if __name__ == "__main__":
    main()
