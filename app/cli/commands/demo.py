"""`samesong demo`."""

import secrets
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.limits import DEFAULT_LIMIT
from indexer.terminal import showing_progress
from model.errors import SamesongError

if TYPE_CHECKING:
    from indexer.catalogue import Catalogue

TUNES = 12
COVERED = 4
KEY_SHIFT, TEMPO_RATIO = 3, 0.88
IN_MEDLEY, WITH_VERSIONS, ABSENT = (9, 2, 6), (1, 7), 40
IN_BROADCAST = (5, ABSENT, 8, 5)
USUAL_PORT = 8000


def demo(
    keep: Annotated[
        Path | None, typer.Option(help="Leave the generated music in this folder, to listen to.")
    ] = None,
    serve: Annotated[bool, typer.Option(help="End on the web page, until Ctrl-C.")] = True,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="By default 8000, or any that is free.")
    ] = None,
) -> None:
    """Generate a small catalogue, identify a cover, and open the page. Yours is not touched."""
    from pydantic import SecretStr

    from app.cli import display
    from app.schemas.search import Identification
    from indexer.catalogue import Catalogue
    from indexer.ingest.run import ingest
    from indexer.search import queries
    from indexer.storage.settings import read_settings

    with tempfile.TemporaryDirectory() as scratch:
        print(f"Composing and indexing {TUNES} tunes.", flush=True)
        tracks, examples = _compose((keep or Path(scratch)).absolute())
        token = secrets.token_urlsafe(16)  # opens this throwaway catalogue alone
        private = {"data_dir": Path(scratch), "database_url": None, "datasets_dir": None}
        keys = {"admin_token": SecretStr(token), "api_key": None}
        catalogue = Catalogue(read_settings().model_copy(update=private | keys))
        with showing_progress() as report:
            ingest(catalogue, {path: _work_of(path) for path in tracks}, report)

        print(
            f"Another band now covers Tune {COVERED}, {KEY_SHIFT} semitones higher"
            f" and at {TEMPO_RATIO} times the tempo.\n"
        )
        cover = catalogue.decode(examples["cover.wav"])
        answer = queries.identify(catalogue, cover, queries.Options(DEFAULT_LIMIT))
        display.show_identification("cover.wav", Identification.of(answer))
        print("For your own music: samesong index FOLDER, then samesong serve")
        if serve:
            from app.http.server import address, listen, run_server

            _fill_views(catalogue, examples.pop("broadcast.wav"))
            try:
                listener = listen("127.0.0.1", USUAL_PORT if port is None else port)
            except SamesongError:
                if port is not None:
                    raise
                listener = listen("127.0.0.1", 0)
            listener.listen()  # so that the link works at once: a browser waits for the start
            print(
                f"\nHear it at {address(listener)}#token={token} (Ctrl-C ends the demo)", flush=True
            )
            run_server(catalogue, listener, True, examples)
        catalogue.close()


def _work_of(track: Path) -> dict[str, str]:
    """The live versions have none, which leaves groups to accept."""
    number = track.stem.removeprefix("Tune ")
    return {"work_id": f"W-{number:0>3}", "work_title": track.stem} if number.isdigit() else {}


def _fill_views(catalogue: Catalogue, broadcast: Path) -> None:
    from indexer.scans.files import scan_file
    from indexer.works.groups import find_groups

    print("\nScanning a broadcast for the report, and grouping the catalogue.", flush=True)
    scan_file(catalogue, broadcast)
    with showing_progress() as report:
        find_groups(catalogue, report)


def _compose(folder: Path) -> tuple[list[Path], dict[str, Path]]:
    """The catalogue's files, and the examples to try on it."""
    import numpy as np

    from model.synthetic.perform import Reading
    from model.synthetic.tunes import play_tune, write_wav

    tunes = {f"Tune {n}": play_tune(n, Reading()) for n in range(1, TUNES + 1)}
    tunes |= {f"Tune {n} (live)": play_tune(n, Reading(-2, 1.1), take=3) for n in WITH_VERSIONS}
    medley = [play_tune(n, Reading(1, 1.05), take=2).samples for n in IN_MEDLEY]
    examples = {
        "cover.wav": play_tune(COVERED, Reading(KEY_SHIFT, TEMPO_RATIO), take=1).samples,
        "unknown.wav": play_tune(ABSENT, Reading()).samples,
        "concert.wav": np.concatenate(medley),
        "broadcast.wav": np.concatenate([play_tune(n, Reading()).samples for n in IN_BROADCAST]),
    }
    return (
        [write_wav(folder / "catalogue" / f"{name}.wav", t.samples) for name, t in tunes.items()],
        {name: write_wav(folder / name, samples) for name, samples in examples.items()},
    )
