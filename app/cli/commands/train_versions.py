"""The work of `samesong train versions`, alone or as one of torchrun's processes."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from app.cli.reading import read_features
from indexer.catalogue import Catalogue, open_model
from indexer.models.datasets import catalogue_examples, labelled_works, read_dataset
from indexer.models.requests import Retraining
from indexer.storage.settings import Settings, read_settings
from indexer.terminal import showing_progress
from model.errors import SamesongError
from model.evaluation.collection import Features
from model.evaluation.ranking import evaluate
from model.runtime.device import choose_device
from model.runtime.progress import Report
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
            if not Features.exist(out):
                _write_features(settings, dataset, files, out, base.trained_works, report)
        wait_for_peers()
        features = Features.open(out)
        split = split_works(features.work_names, base.trained_works)
        trained, epochs = train(base.to(device), recipe, features, split, out, report)
        if rank() == 0:
            test = tracks_of(features, split.test)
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
    seen: frozenset[str],
    report: Report,
) -> None:
    if dataset:
        tracks = read_dataset(dataset, files)
        split_works(tracks.works.values())
        read_features(tracks, out, settings, report)
    else:
        database = Catalogue(settings).database
        works = labelled_works(database, seen)
        split_works(works.values())
        Features.write(out, catalogue_examples(database, works, report))
