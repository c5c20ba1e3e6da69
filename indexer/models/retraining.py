"""Train a new model, and put it live only if it is no worse than the active one."""

import os
import shutil
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from indexer.catalogue import Catalogue
from indexer.errors import NotFoundError
from indexer.models.activation import activate
from indexer.models.datasets import Dataset, catalogue_examples, labelled_works, read_dataset
from indexer.models.requests import Retraining
from indexer.storage.registry import LoadedModel
from indexer.storage.settings import Settings
from model import checkpoints
from model.errors import SamesongError
from model.evaluation.collection import Features
from model.evaluation.ranking import evaluate
from model.runtime.progress import Progress, Report
from model.training.split import split_works, tracks_of
from model.training.triplet import train


def check_request(catalogue: Catalogue, request: Retraining) -> None:
    """Refuse at once what the job would refuse later."""
    dataset = _dataset(catalogue.settings, request)
    seen = catalogue.models.active().recogniser.trained_works
    split_works(
        (dataset.works if dataset else labelled_works(catalogue.database, seen)).values(), seen
    )


@dataclass(frozen=True)
class RetrainingRun:
    """Any step may be repeated after a crash: each goes on from what it finds."""

    catalogue: Catalogue
    request: Retraining
    base: LoadedModel  # the active model when the job began
    name: str
    report: Report

    @property
    def folder(self) -> Path:
        return self.catalogue.settings.data_dir / "runs" / self.name

    def train_and_compare(self) -> dict[str, Any]:
        """Register the new model, and say how both do on works that neither has learned from."""
        features = self._features()
        base = self.base.recogniser
        split = split_works(features.work_names, base.trained_works)
        new, epochs = train(base, self.request.recipe(), features, split, self.folder, self.report)

        def comparing(progress: Progress) -> None:
            self.report(replace(progress, stage="comparing", epochs=epochs))

        test = tracks_of(features, split.test)
        active_map, new_map = (evaluate(model, test, 0, comparing).map for model in (base, new))
        self.catalogue.models.add(self.name, checkpoints.dump(new))
        return {
            "model": self.name,
            "promoted": new_map >= active_map,
            "map": new_map,
            "previous_model": self.base.name,
            "previous_map": active_map,
            "works": {part: len(works) for part, works in asdict(split).items()},
            "tracks": len(features),
        }

    def promote(self) -> None:
        activate(self.catalogue, self.name, self.report, replacing=self.base.id)

    def clean_up(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _features(self) -> Features:
        if Features.exist(self.folder):
            return Features.open(self.folder)
        settings = self.catalogue.settings
        if dataset := _dataset(settings, self.request):
            examples = dataset.examples(settings.max_duration_seconds, self.report)
        else:
            works = labelled_works(self.catalogue.database, self.base.recogniser.trained_works)
            examples = catalogue_examples(self.catalogue.database, works, self.report)
        return Features.write(self.folder, examples)


def _dataset(settings: Settings, request: Retraining) -> Dataset | None:
    if request.dataset is None:
        return None
    if settings.datasets_dir is None:
        raise SamesongError("to train on a dataset, set SAMESONG_DATASETS_DIR on the server")
    name = Path(request.dataset)
    path = settings.datasets_dir / name
    if name.anchor or ".." in name.parts or not os.path.exists(path):
        raise NotFoundError(f"there is no dataset {request.dataset!r} in the datasets folder")
    return read_dataset(path)
