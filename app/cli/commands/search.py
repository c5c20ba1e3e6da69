"""`samesong identify` and `compare`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.arguments import chosen_form, files_under, started_decoders
from app.cli.options import AsCsv, AsJson, Rerank
from app.limits import DEFAULT_LIMIT, MOST_CANDIDATES
from indexer.terminal import showing_progress, tell
from model.errors import AudioError, naming
from model.runtime.progress import Progress

if TYPE_CHECKING:
    from model.audio.decoders import Decoders
    from model.audio.decoding import Audio
    from model.features import Extractors


def identify(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Audio or video files, or folders.")
    ],
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    limit: Annotated[
        int, typer.Option(min=1, max=MOST_CANDIDATES, help="Candidates for each file.")
    ] = DEFAULT_LIMIT,
    rerank: Rerank = None,
    matches_only: Annotated[
        bool, typer.Option("--matches-only", help="Leave out the candidates that are no match.")
    ] = False,
    min_confidence: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="Leave out the candidates below this confidence."),
    ] = None,
) -> None:
    """Find the versions of each file's song in the catalogue."""
    form, files = chosen_form(json=as_json, csv=as_csv), files_under(paths)
    decoders = started_decoders()
    from app.cli import printers
    from app.schemas.search import Identification
    from indexer.catalogue import Catalogue
    from indexer.search import queries
    from indexer.storage.settings import read_settings
    from model.runtime.device import use_threads

    use_threads(1)  # the decoders have the other cores
    catalogue = Catalogue(read_settings(), decoders)
    options = queries.Options(limit, rerank, matches_only, min_confidence)
    printer, failed = printers.PRINTERS[form](), False
    extractors = catalogue.models.active().recogniser.extractors(query=True)
    results = catalogue.decoders.decode_all(
        files, catalogue.settings.max_duration_seconds, extractors
    )
    with showing_progress() as report:
        for done, (file, audio) in enumerate(zip(files, results, strict=True), 1):
            if isinstance(audio, AudioError):
                failed = True
                tell(f"error: {file}: {audio}")
                printer.failure(file, str(audio))
            else:
                _warn(file, audio)
                printer.answer(file, Identification.of(queries.identify(catalogue, audio, options)))
            report(Progress("identifying", done, len(files)))
    if failed:
        raise typer.Exit(1)


def compare(
    a: Path,
    b: Path,
    as_json: AsJson = False,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the alignment in this PNG, SVG or PDF file.")
    ] = None,
) -> None:
    """Say whether two files hold the same song. Key and tempo are those of A against B."""
    decoders = started_decoders()
    from app.cli import display
    from app.schemas.search import PairVerdict
    from indexer.catalogue import open_model
    from indexer.search import comparison
    from indexer.storage.settings import read_settings

    settings = read_settings()
    name, recogniser = open_model(settings, None)
    sides = [(a, recogniser.extractors(query=True)), (b, recogniser.extractors(query=False))]
    query, track = _decode(decoders, sides, settings.max_duration_seconds)
    result = comparison.compare(name, recogniser, query, track)
    if plot:
        from app.cli.plot import plot_alignment

        plot_alignment(plot, result, a.name, b.name)
    answer = PairVerdict.of(result)
    if as_json:
        print(answer.model_dump_json())
    else:
        display.show_comparison(answer)


def _decode(
    decoders: Decoders, sides: list[tuple[Path, Extractors]], max_seconds: float
) -> list[Audio]:
    from model.audio.decoders import on_all_cores

    decoded = []
    with closing(decoders):
        results = list(
            on_all_cores(lambda side: decoders.attempt(side[0], max_seconds, side[1]), sides)
        )
    for (file, _), audio in zip(sides, results, strict=True):
        if isinstance(audio, AudioError):
            with naming(file):
                raise audio
        _warn(file, audio)
        decoded.append(audio)
    return decoded


def _warn(file: Path, audio: Audio) -> None:
    for warning in audio.warnings:
        tell(f"warning: {file}: {warning}")
