"""`samesong demo`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from app.limits import DEFAULT_LIMIT, DEFAULT_RERANK
from indexer.terminal import showing_progress

TUNES = 12
COVERED = 4
KEY_SHIFT, TEMPO_RATIO = 3, 0.88


def demo(
    keep: Annotated[
        Path | None, typer.Option(help="Leave the generated music in this folder, to listen to.")
    ] = None,
) -> None:
    """Generate a small catalogue and identify a cover. Your own catalogue is not touched."""
    from app import display, schemas
    from indexer import search
    from indexer.catalogue import Catalogue
    from indexer.ingest import ingest
    from indexer.settings import read_settings
    from model.audio import decode
    from model.training.synthetic.perform import Reading
    from model.training.synthetic.tunes import play_tune, write_wav

    with tempfile.TemporaryDirectory() as scratch:
        music = (keep or Path(scratch)).absolute()
        print(f"Composing and indexing {TUNES} tunes.")
        paths = [
            write_wav(music / "catalogue" / f"Tune {n}.wav", play_tune(n, Reading()).samples)
            for n in range(1, TUNES + 1)
        ]
        private = {"data_dir": Path(scratch), "database_url": None}
        catalogue = Catalogue(read_settings().model_copy(update=private))
        with showing_progress() as report:
            ingest(catalogue, {path: {} for path in paths}, report)

        print(
            f"Another band now covers Tune {COVERED}, {KEY_SHIFT} semitones higher"
            f" and at {TEMPO_RATIO} times the tempo.\n"
        )
        performance = play_tune(COVERED, Reading(KEY_SHIFT, TEMPO_RATIO), take=1)
        cover = write_wav(music / "cover.wav", performance.samples)
        answer = search.identify(catalogue, decode(cover), DEFAULT_LIMIT, DEFAULT_RERANK)
        display.show_identification(cover.name, schemas.Identification.of(answer))
        catalogue.close()
    print("Now try your own music: samesong index FOLDER, then samesong identify FILE")
