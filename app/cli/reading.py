"""Read a dataset's features for a command, and tell the user what was left out."""

from pathlib import Path

from indexer.models.datasets import Dataset
from indexer.storage.settings import Settings
from indexer.terminal import tell
from model.evaluation.collection import Features
from model.runtime.progress import Report


def read_features(dataset: Dataset, folder: Path, settings: Settings, report: Report) -> Features:
    try:
        examples = dataset.examples(settings.max_duration_seconds, report)
        features = Features.write(folder, examples)
    finally:
        for problem in dataset.problems:
            tell(f"failed: {problem.path}: {problem.cause}")
    listed = len(dataset.works) + dataset.missing
    if len(features) < listed:
        tell(f"note: using {len(features)} of {listed} tracks ({len(features) / listed:.1%})")
    return features
