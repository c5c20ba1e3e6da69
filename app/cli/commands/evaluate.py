"""`samesong evaluate`."""

import json
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import AsJson, DatasetFiles, DatasetPath, ModelName, Rerank
from indexer.terminal import showing_progress


def evaluate(
    dataset: DatasetPath,
    distractors: Annotated[
        list[Path] | None, typer.Option(help="A folder of unrelated music to search among as well.")
    ] = None,
    files: DatasetFiles = None,
    model: ModelName = None,
    rerank: Rerank = None,
    as_json: AsJson = False,
) -> None:
    """Measure how well each track of a labelled dataset finds its versions among the others."""
    from app.cli.reading import read_features
    from indexer.catalogue import open_model
    from indexer.ingest.discovery import discover
    from indexer.models.datasets import read_dataset
    from indexer.storage.settings import read_settings
    from model.evaluation import ranking as evaluation

    settings = read_settings()
    tracks = read_dataset(dataset, files)
    for path in discover(distractors or []).labels:
        tracks.works.setdefault(path, None)
    name, recogniser = open_model(settings, model)
    with tempfile.TemporaryDirectory() as folder, showing_progress() as report:
        features = read_features(tracks, Path(folder), settings, report)
        metrics = evaluation.evaluate(recogniser, features, rerank, report)
    if as_json:
        print(json.dumps({"model": name, **asdict(metrics)}))
        return
    low, high = metrics.map_interval
    print(f"{name}: {metrics.queries} queries among {metrics.tracks} tracks")
    print(f"MAP    {metrics.map:.3f}  (95% confidence interval {low:.3f} to {high:.3f})")
    print(f"MR1    {metrics.mr1:.2f}")
    print(f"top-1  {metrics.top1:.3f}")
