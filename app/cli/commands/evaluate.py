"""`samesong evaluate`."""

import json
import tempfile
from dataclasses import asdict
from pathlib import Path

from app.cli.options import AsJson, DatasetFiles, DatasetPath, Distractors, ModelName, Rerank
from indexer.terminal import showing_progress


def evaluate(
    dataset: DatasetPath,
    distractors: Distractors = None,
    files: DatasetFiles = None,
    model: ModelName = None,
    rerank: Rerank = None,
    as_json: AsJson = False,
) -> None:
    """Measure how well each track of a labelled dataset finds its versions among the others."""
    from app.cli.reading import read_collection, read_with_distractors
    from indexer.catalogue import open_model
    from indexer.storage.settings import read_settings
    from model.evaluation import ranking

    settings = read_settings()
    tracks = read_with_distractors(dataset, files, distractors)
    name, recogniser = open_model(settings, model)
    scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    with scratch as folder, showing_progress() as report:
        limit, extractors = settings.max_duration_seconds, recogniser.extractors(query=False)
        collection = read_collection(tracks, Path(folder), limit, extractors, report)
        metrics = ranking.evaluate(recogniser, collection, rerank, report)
        del collection  # Windows cannot delete a file while it is mapped
    if as_json:
        print(json.dumps({"model": name, **asdict(metrics)}))
        return
    low, high = metrics.map_interval
    print(f"{name}: {metrics.queries} queries among {metrics.tracks} tracks")
    print(f"MAP    {metrics.map:.3f}  (95% confidence interval {low:.3f} to {high:.3f})")
    print(f"MR1    {metrics.mr1:.2f}")
    print(f"top-1  {metrics.top1:.3f}")
