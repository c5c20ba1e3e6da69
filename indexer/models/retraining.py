"""Train a new model, and put it live only if it is really better than the active one."""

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
from model.evaluation.gain import measure_gain, too_few_works
from model.evaluation.ranking import completed_tracks
from model.recogniser import Recogniser
from model.runtime.progress import Progress, Report
from model.signals.music.stored_cqt import CQT
from model.training.cost import training_cost
from model.training.split import Split, split_works, tracks_of
from model.training.triplet import train


@dataclass(frozen=True)
class Estimate:
    device: str
    memory_bytes: int
    seconds: float
    works: dict[str, int]
    refusal: str | None  # known before any training


def estimate(catalogue: Catalogue, request: Retraining) -> Estimate:
    split, tracks = check_request(catalogue, request)
    base = catalogue.models.active().recogniser
    cost = training_cost(base, request.recipe(), tracks)
    refusal = too_few_works(len(split.test))
    return Estimate(base.device.type, cost.memory_bytes, cost.seconds, _counts(split), refusal)


def check_request(catalogue: Catalogue, request: Retraining) -> tuple[Split, int]:
    """Refuse at once what the job would refuse later. Also counts the tracks to learn from."""
    dataset = _dataset(catalogue.settings, request)
    seen = catalogue.models.active().recogniser.trained_works
    names = (dataset.works if dataset else labelled_works(catalogue.database, seen)).values()
    split = split_works(names, seen)
    return split, sum(name in split.training for name in names)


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

        gain = measure_gain(base, new, tracks_of(collection, split.test), comparing)
        unseen = tracks_of(collection, split.validation | split.test)
        calibrated = _calibrated(new, unseen, comparing)
        self.catalogue.models.add(self.name, checkpoints.dump(calibrated or new))
        return {
            "model": self.name,
            "promoted": gain.refusal is None,
            "refusal": gain.refusal,
            "calibrated": calibrated is not None,
            "map": gain.map,
            "previous_model": self.base.name,
            "previous_map": gain.previous_map,
            "works": _counts(split),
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


def _counts(split: Split) -> dict[str, int]:
    return {part: len(works) for part, works in asdict(split).items()}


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
