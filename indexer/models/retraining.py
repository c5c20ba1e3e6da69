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
from model.evaluation.collection import Collection
from model.evaluation.fitting import TooLittleDataError, calibrate, check_enough
from model.evaluation.ranking import completed_tracks, evaluate
from model.recogniser import Recogniser
from model.runtime.progress import Progress, Report
from model.signals.music.stored_cqt import CQT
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
        collection = self._collection()
        base = self.base.recogniser
        split = split_works(collection.work_names, base.trained_works)
        new, epochs = train(
            base, self.request.recipe(), collection, split, self.folder, self.report
        )

        def comparing(progress: Progress) -> None:
            self.report(replace(progress, stage="comparing", epochs=epochs))

        test = tracks_of(collection, split.test)
        active_map, new_map = (evaluate(model, test, 0, comparing).map for model in (base, new))
        unseen = tracks_of(collection, split.validation | split.test)
        calibrated = _calibrated(new, unseen, comparing)
        self.catalogue.models.add(self.name, checkpoints.dump(calibrated or new))
        return {
            "model": self.name,
            "promoted": new_map >= active_map,
            "calibrated": calibrated is not None,
            "map": new_map,
            "previous_model": self.base.name,
            "previous_map": active_map,
            "works": {part: len(works) for part, works in asdict(split).items()},
            "tracks": len(collection),
        }

    def promote(self) -> None:
        activate(self.catalogue, self.name, self.report, replacing=self.base.id)

    def clean_up(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _collection(self) -> Collection:
        if Collection.exists(self.folder):
            return Collection.open(self.folder)
        settings, base = self.catalogue.settings, self.base.recogniser
        if dataset := _dataset(settings, self.request):
            limit, extractors = settings.max_duration_seconds, base.extractors(query=False)
            examples = dataset.examples(limit, extractors, self.report)
        else:
            works = labelled_works(self.catalogue.database, base.trained_works)
            kinds = [CQT, *(kind for signal in base.signals[1:] for kind in signal.kinds)]
            examples = catalogue_examples(self.catalogue.database, works, kinds, self.report)
        return Collection.write(self.folder, examples)


def _calibrated(recogniser: Recogniser, unseen: Collection, report: Report) -> Recogniser | None:
    """None with too few works. The calibration that it has inherited holds for any embedder."""
    try:
        check_enough(unseen.work_names)
        tracks = completed_tracks(recogniser, unseen, report)
        result = calibrate(recogniser, tracks, unseen.works, report)
    except TooLittleDataError:
        return None
    return recogniser.with_calibration(result.calibration)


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
