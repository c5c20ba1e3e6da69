"""A model's accuracy as it is calibrated, also in small catalogues.

    python benchmarks/recognition.py DATASET [--distractors DIR]... [--model FILE] [--plot FILE]

`samesong calibrate` gives the cross-validated figures.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from app.cli.display import show_figures
from app.cli.reading import read_collection, read_with_distractors
from model import checkpoints
from model.evaluation.fitting import run_trials
from model.evaluation.metrics import queries_of
from model.evaluation.ranking import completed_tracks
from model.evaluation.trials import Questioner, Trial, figures
from model.matching.calibration import Calibration
from model.matching.memory import MemorySource
from model.matching.verdict import judge
from model.runtime.device import use_threads
from model.runtime.progress import quietly

SMALL_SIZES = (5, 50)
BIN_EDGES = (0, 0.01, 0.05, 0.2, 0.5, 0.8, 0.97, 1.001)


def ask_among(questioner: Questioner, query: int, others: list[int]) -> Trial:
    tracks = [query, *others]
    source = MemorySource([questioner.source.tracks[track] for track in tracks])
    return Questioner(questioner.recogniser, source, questioner.works[tracks]).ask(0)


def among_few(questioner: Questioner, size: int) -> list[Trial]:
    """Each query has a catalogue of its own: its versions, and other tracks drawn at random."""
    rng, works, trials = np.random.default_rng(size), questioner.works, []
    for query in queries_of(works):
        versions = [track for track in np.flatnonzero(works == works[query]) if track != query]
        others = rng.permutation(np.flatnonzero(works != works[query]))
        trials.append(ask_among(questioner, query, [*versions, *others][:size]))
    return trials


def show(title: str, trials: list[Trial], calibration: Calibration) -> None:
    print(title)
    show_figures(figures(trials, [trial.outcome(calibration) for trial in trials]))


def plot_reliability(path: Path, trials: list[Trial], calibration: Calibration) -> None:
    figure = Figure((5.5, 4.5), 110, layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color="grey")
    for seconds in dict.fromkeys(trial.seconds for trial in trials):
        own = [trial for trial in trials if trial.seconds == seconds]
        stated = np.array(
            [v.confidence for t in own for v in judge(calibration, t.pairs, t.size, {})]
        )
        truth, bins = np.concatenate([t.is_version for t in own]), np.digitize(stated, BIN_EDGES)
        points = [(stated[bins == n].mean(), truth[bins == n].mean()) for n in np.unique(bins)]
        label = f"{seconds} s" if seconds else "whole track"
        (line,) = axes.plot(*zip(*points, strict=True), label=label, linewidth=1)
        sizes = np.minimum(np.unique(bins, return_counts=True)[1], 100) * 1.5
        axes.scatter(*zip(*points, strict=True), sizes, color=line.get_color(), alpha=0.6)
    axes.set(xlabel="Stated confidence", ylabel="Share of candidates that are versions")
    axes.legend(title="A dot's area: candidates, up to 100", frameon=False)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--distractors", type=Path, action="append", default=[])
    parser.add_argument("--model", type=Path, default=checkpoints.BUNDLED_WEIGHTS)
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    model = checkpoints.load(options.model.read_bytes())
    dataset = read_with_distractors(options.dataset, None, options.distractors)
    use_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        collection = read_collection(dataset, Path(folder), 3600, model.extractors(False), quietly)
        source = MemorySource(completed_tracks(model, collection))
        questioner = Questioner(model, source, collection.works)
        trials = run_trials(questioner)
        show(f"Among {source.size} tracks", trials, model.calibration)
        for size in SMALL_SIZES:
            show(f"Among {size} drawn at random", among_few(questioner, size), model.calibration)
    if options.plot:
        plot_reliability(options.plot, trials, model.calibration)


if __name__ == "__main__":
    main()
