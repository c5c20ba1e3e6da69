"""`samesong calibrate`."""

import json
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import AsJson, DatasetFiles, DatasetPath, Distractors, ModelName
from indexer.terminal import showing_progress


def calibrate(
    dataset: DatasetPath,
    name: Annotated[str, typer.Option(help="What to call the new model.")],
    distractors: Distractors = None,
    files: DatasetFiles = None,
    model: ModelName = None,
    out: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write the model to this file as well.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Fit a model's verdict on labelled works, and add the result as a new model."""
    from app.cli.display import show_figures
    from app.cli.reading import read_collection, read_with_distractors
    from indexer.catalogue import Catalogue
    from indexer.storage.settings import read_settings
    from model import checkpoints
    from model.evaluation import fitting
    from model.evaluation.ranking import completed_tracks
    from model.runtime.device import use_threads
    from model.runtime.files import replacing

    settings, listed = read_settings(), read_with_distractors(dataset, files, distractors)
    fitting.check_enough(listed.works.values())
    models = Catalogue(settings).models
    models.check_free(name)
    base = models.named(model).recogniser
    # A work that the embedder has learned from would make the model look surer than it is.
    listed.works = {file: w for file, w in listed.works.items() if w not in base.trained_works}
    scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    with scratch as folder, showing_progress() as report:
        limit, extractors = settings.max_duration_seconds, base.extractors(query=False)
        collection = read_collection(listed, Path(folder), limit, extractors, report)
        fitting.check_enough(collection.work_names)
        tracks = completed_tracks(base, collection, report)
        use_threads(1)  # queries run side by side, a core each
        result = fitting.calibrate(base, tracks, collection.works, report)
    weights = checkpoints.dump(base.with_calibration(result.calibration))
    models.add(name, weights)
    if out:
        with replacing(out, private=False) as path:
            path.write_bytes(weights)
    threshold, rows = result.calibration.match_confidence, result.figures
    if as_json:
        facts = {"model": name, "tracks": len(tracks), "match_confidence": threshold}
        print(json.dumps(facts | {"figures": list(map(asdict, rows))}))
        return
    print(f"Among {len(tracks)} tracks, cross-validated by work:")
    show_figures(rows)
    print(f"added {name}, which accepts a match from a confidence of {threshold:.2f}")
    print(f"to use it: samesong models activate {name}")
