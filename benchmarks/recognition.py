"""Accuracy and verdicts for whole tracks and excerpts; with --fit, the calibration's constants.

python benchmarks/recognition.py DATASET [--distractors DIR]... [--fit] [--plot FILE]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from calibration import fit, plot_reliability
from trials import Collection, Hearing, average_precision

from indexer.ingest.discovery import discover
from indexer.models.datasets import read_dataset
from model.checkpoints import load_bundled
from model.evaluation.collection import Features
from model.evaluation.metrics import queries_of
from model.runtime.progress import quietly

EXCERPT_SECONDS = (30, 20, 10)
EXCERPT_PLACES = (0.25, 0.55)  # shares of the track at which the excerpts start
SMALL_SIZES = (5, 50)
HEADER = "| Query | MAP | MAP, index alone | Versions accepted | Absent songs accepted |"


def hear_all(collection: Collection) -> dict[str, list[Hearing]]:
    sources = queries_of(collection.works)
    groups = {"whole track": [collection.ask(source) for source in sources]}
    for seconds in EXCERPT_SECONDS:
        groups[f"{seconds} s"] = [
            collection.ask(source, seconds, place) for source in sources for place in EXCERPT_PLACES
        ]
    return groups


def hear_among_few(collection: Collection, size: int) -> list[Hearing]:
    """Each query has a catalogue of its own: its versions, and other tracks drawn at random."""
    rng, works, hearings = np.random.default_rng(size), collection.works, []
    for source in queries_of(works):
        others = rng.permutation(np.flatnonzero(works != works[source]))
        among = [*np.flatnonzero(works == works[source]), *others][: size + 1]
        hearings.append(collection.ask(source, among=among))
    return hearings


def describe(name: str, hearings: list[Hearing]) -> str:
    return (
        f"| {name} | {np.mean([hearing.precision() for hearing in hearings]):.3f}"
        f" | {np.mean([average_precision(hearing.version_ranks) for hearing in hearings]):.3f}"
        f" | {np.mean([hearing.accepted() for hearing in hearings]):.0%}"
        f" | {sum(hearing.mistaken() for hearing in hearings)} of {len(hearings)} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--distractors", type=Path, action="append", default=[])
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    dataset, model = read_dataset(options.dataset), load_bundled()
    dataset.works |= dict.fromkeys(discover(options.distractors).labels)
    with tempfile.TemporaryDirectory() as folder:
        features = Features.write(Path(folder), dataset.examples(3600, quietly))
        collection = Collection(model, features)
        groups = hear_all(collection)
        if options.fit:
            print(fit([one for group in groups.values() for one in group], model.calibration))
        for size in SMALL_SIZES:
            groups[f"whole, among {size}"] = hear_among_few(collection, size)
    print(f"{len(features)} tracks")
    print(HEADER)
    for name, hearings in groups.items():
        print(describe(name, hearings))
    if options.plot:
        plot_reliability(options.plot, groups)


if __name__ == "__main__":
    main()
