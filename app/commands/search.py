"""`samesong identify`, `compare` and `scan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.commands.options import AsJson, Rerank
from app.limits import DEFAULT_LIMIT, DEFAULT_RERANK, MOST_CANDIDATES
from indexer.terminal import showing_progress, tell
from model.errors import AudioError, naming

if TYPE_CHECKING:
    from indexer.settings import Settings
    from model.audio import Audio


def identify(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Audio or video files.")],
    as_json: AsJson = False,
    limit: Annotated[int, typer.Option(min=1, max=MOST_CANDIDATES)] = DEFAULT_LIMIT,
    rerank: Rerank = DEFAULT_RERANK,
) -> None:
    """Find the versions of each file's song in the catalogue."""
    from app import display, schemas
    from indexer import search
    from indexer.catalogue import Catalogue
    from indexer.metadata import clean_text
    from indexer.settings import read_settings

    catalogue = Catalogue(read_settings())
    failed = False
    for file in files:
        try:
            audio = _decode(file, catalogue.settings)
        except AudioError as error:
            failed = True
            tell(f"error: {error}")
            if as_json:  # so that line n is still about file n
                print(schemas.Error(detail=clean_text(str(error))).model_dump_json())
            continue
        answer = schemas.Identification.of(search.identify(catalogue, audio, limit, rerank))
        if as_json:
            print(answer.model_dump_json(), flush=True)
        else:
            display.show_identification(file.name, answer)
    if failed:
        raise typer.Exit(1)


def compare(a: Path, b: Path, as_json: AsJson = False) -> None:
    """Say whether two files hold the same song. Key and tempo are those of A against B."""
    from app import display, schemas
    from indexer import comparison
    from indexer.catalogue import open_model
    from indexer.settings import read_settings

    settings = read_settings()
    query, track = _decode(a, settings), _decode(b, settings)
    answer = schemas.PairVerdict.of(comparison.compare(*open_model(settings, None), query, track))
    if as_json:
        print(answer.model_dump_json())
    else:
        display.show_comparison(answer)


def scan(file: Path, as_json: AsJson = False) -> None:
    """List the catalogue's works that are played in a concert, a medley or a broadcast."""
    from app import display, schemas
    from indexer import scan as scanning
    from indexer.catalogue import Catalogue
    from indexer.settings import read_settings

    catalogue = Catalogue(read_settings())
    with naming(file), showing_progress() as report:
        recording = scanning.read_long(catalogue, file)
        _warn(file, recording.warnings)
        answer = schemas.Timeline.of(scanning.scan(catalogue, recording, report))
    if as_json:
        print(answer.model_dump_json())
    else:
        display.show_timeline(answer)


def _decode(file: Path, settings: "Settings") -> "Audio":
    from model.audio import decode

    with naming(file):
        audio = decode(file, settings.max_duration_seconds)
    _warn(file, audio.warnings)
    return audio


def _warn(file: Path, warnings: list[str]) -> None:
    for warning in warnings:
        tell(f"warning: {file}: {warning}")
