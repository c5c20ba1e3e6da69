"""The work of `samesong train versions`, alone or as one of torchrun's processes."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from app.cli.reading import read_collection
from indexer.catalogue import Catalogue, open_model
from indexer.models.datasets import catalogue_examples, labelled_works, read_dataset
from indexer.models.requests import Retraining
from indexer.storage.settings import Settings, read_settings
from indexer.terminal import showing_progress
from model.errors import SamesongError
from model.evaluation.collection import Collection
from model.evaluation.ranking import evaluate
from model.recogniser import Recogniser
from model.runtime.device import choose_device
from model.runtime.progress import Report
from model.signals.music.stored_cqt import CQT
from model.training.loop import process_group, rank, wait_for_peers
from model.training.runs import claim_folder, write_model
from model.training.split import split_works, tracks_of
from model.training.triplet import train


def train_versions(
    options: dict[str, Any], dataset: Path | None, files: Path | None, model: str | None, out: Path
) -> None:
    settings = read_settings()
    recipe = _request(options).recipe()
    with process_group(choose_device(settings.device)) as device, showing_progress() as report:
        name, base = open_model(settings, model)
        if rank() == 0:
            claim_folder(
                out, asdict(recipe) | {"dataset": dataset and dataset.resolve(), "model": name}
            )
            if not Collection.exists(out):
                _write_features(settings, dataset, files, out, base, report)
        wait_for_peers()
        collection = Collection.open(out)
        split = split_works(collection.work_names, base.trained_works)
        trained, epochs = train(base.to(device), recipe, collection, split, out, report)
        if rank() == 0:
            test = tracks_of(collection, split.test)
            before, after = (evaluate(m, test, 0, report).map for m in (base, trained))
            for epoch in epochs:
                print(f"epoch {epoch.epoch}: loss {epoch.loss:.4f}, validation MAP {epoch.map:.3f}")
            print(f"MAP on {len(split.test)} test works: {after:.3f}; {name} has {before:.3f}")
            print(f"to add it: samesong models import {write_model(out, trained)} --name NAME")


def _request(options: dict[str, Any]) -> Retraining:
    fields = Retraining.model_fields.keys() - {"dataset"}
    try:
        return Retraining(**{name: options[name] for name in fields})
    except ValidationError as error:
        problem = error.errors()[0]
        option = "".join(f"--{name}: ".replace("_", "-") for name in problem["loc"])
        raise SamesongError(option + problem["msg"]) from None


def _write_features(
    settings: Settings,
    dataset: Path | None,
    files: Path | None,
    out: Path,
    base: Recogniser,
    report: Report,
) -> None:
    if dataset:
        tracks = read_dataset(dataset, files)
        split_works(tracks.works.values())
        extractors = base.music.extractors(query=False)
        read_collection(tracks, out, settings.max_duration_seconds, extractors, report)
    else:
        database = Catalogue(settings).database
        works = labelled_works(database, base.trained_works)
        split_works(works.values())
        Collection.write(out, catalogue_examples(database, works, [CQT], report))
