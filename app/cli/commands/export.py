"""`samesong embed` and `samesong mirex`: results as files, for other tools."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import ModelName, Rerank
from indexer.terminal import showing_progress, tell
from model.errors import AudioError, SamesongError
from model.runtime.progress import Progress


def embed(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Folders and audio files.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for one <stem>.npy per file.")],
    model: ModelName = None,
) -> None:
    """Write each file's embeddings, as float32 of shape (segments, dimensions)."""
    import numpy as np

    from indexer.catalogue import open_model
    from indexer.ingest.finding.discovery import discover
    from indexer.storage.settings import read_settings
    from model.arrays import unit_rows
    from model.audio.decoders import Decoders
    from model.signals.music.cqt import CqtExtractor
    from model.units import BINS

    settings = read_settings()
    files = list(discover(paths).labels)
    _check_stems(files)
    _, recogniser = open_model(settings, model)
    out.mkdir(parents=True, exist_ok=True)
    written = 0
    with showing_progress() as report:
        exact = {"cqt": partial(CqtExtractor, np.asarray)}  # not rounded as for storage
        results = Decoders().decode_all(files, settings.max_duration_seconds, exact)
        for done, (file, audio) in enumerate(zip(files, results, strict=True), 1):
            if isinstance(audio, AudioError):
                tell(f"failed: {file}: {audio}")
            else:
                cqt = np.frombuffer(audio.features["cqt"], np.float32).reshape(-1, BINS)
                (embeddings,) = recogniser.music.analyser.embed([cqt.copy()])
                np.save(out / f"{file.stem}.npy", unit_rows(embeddings))
                written += 1
            report(Progress("embedding", done, len(files)))
    print(f"{written} written, {len(files) - written} failed")
    if not written:
        raise typer.Exit(1)


def mirex(
    collection: Annotated[Path, typer.Argument(help="A list of files, one a line.")],
    queries: Annotated[Path, typer.Argument(help="A list of some of those files.")],
    workdir: Annotated[Path, typer.Argument(help="A folder for the features.")],
    output: Annotated[Path, typer.Argument(help="The distance matrix to write.")],
    model: ModelName = None,
    rerank: Rerank = None,
) -> None:
    """Write the distance matrix of the MIREX cover song identification task."""
    from app.cli.reading import read_collection
    from indexer.catalogue import open_model
    from indexer.models import mirex as task
    from indexer.storage.settings import read_settings

    settings = read_settings()
    lists = task.Lists.read(collection, queries)
    name, recogniser = open_model(settings, model)
    dataset = lists.dataset()
    with showing_progress() as report:
        limit, extractors = settings.max_duration_seconds, recogniser.extractors(query=False)
        tracks = read_collection(dataset, workdir, limit, extractors, report)
        task.write_matrix(output, f"samesong {name}", lists, tracks, recogniser, rerank, report)


def _check_stems(files: list[Path]) -> None:
    if not files:
        raise SamesongError("found no audio files")
    owners: dict[str, Path] = {}
    for file in files:
        if (other := owners.setdefault(file.stem.casefold(), file)) != file:
            raise SamesongError(f"{other} and {file} would both be written to {file.stem}.npy")
