"""Read a dataset's features for a command, and tell the user what was left out."""

from pathlib import Path

from indexer.ingest.finding.discovery import discover
from indexer.models.datasets import Dataset, read_dataset
from indexer.terminal import tell
from model.evaluation.collection import Collection
from model.features import Extractors
from model.runtime.progress import Report


def read_with_distractors(
    path: Path, files: Path | None, distractors: list[Path] | None
) -> Dataset:
    dataset = read_dataset(path, files)
    for file in discover(distractors or []).labels:
        dataset.works.setdefault(file, None)
    return dataset


def read_collection(
    dataset: Dataset, folder: Path, max_seconds: float, extractors: Extractors, report: Report
) -> Collection:
    try:
        examples = dataset.examples(max_seconds, extractors, report)
        collection = Collection.write(folder, examples)
    finally:
        for problem in dataset.problems:
            tell(f"failed: {problem.path}: {problem.cause}")
    listed = len(dataset.works) + dataset.missing
    if len(collection) < listed:
        tell(f"note: using {len(collection)} of {listed} tracks ({len(collection) / listed:.1%})")
    return collection
