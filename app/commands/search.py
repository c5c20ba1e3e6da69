"""`samesong identify` and `samesong compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.commands.options import AsJson, Rerank
from app.limits import DEFAULT_LIMIT, DEFAULT_RERANK, MOST_CANDIDATES
from indexer.terminal import tell
from model.errors import AudioError, SamesongError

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
        except SamesongError as error:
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


def _decode(file: Path, settings: "Settings") -> "Audio":
    from model.audio import decode

    try:
        audio = decode(file, settings.max_duration_seconds)
    except AudioError as error:
        raise SamesongError(f"{file}: {error}") from error
    for warning in audio.warnings:
        tell(f"warning: {file}: {warning}")
    return audio
