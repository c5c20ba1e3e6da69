"""`samesong identify`, `compare` and `scan`."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import AsCsv, AsJson, Rerank
from app.limits import DEFAULT_LIMIT, MOST_CANDIDATES
from indexer.terminal import showing_progress, tell
from model.errors import AudioError, SamesongError, naming
from model.runtime.progress import Progress

if TYPE_CHECKING:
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
) -> None:
    """Find the versions of each file's song in the catalogue."""
    from app.cli import printers
    from app.schemas.search import Identification
    from indexer.catalogue import Catalogue
    from indexer.search import queries
    from indexer.storage.settings import read_settings
    from model.runtime.device import use_threads

    form, files = _form(json=as_json, csv=as_csv), _files(paths)
    use_threads(1)  # the decoders have the other cores
    catalogue, printer, failed = Catalogue(read_settings()), printers.PRINTERS[form](), False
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
                answer = queries.identify(catalogue, audio, limit, rerank)
                printer.answer(file, Identification.of(answer))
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
    from app.cli import display
    from app.schemas.search import PairVerdict
    from indexer.catalogue import open_model
    from indexer.search import comparison
    from indexer.storage.settings import read_settings

    settings = read_settings()
    name, recogniser = open_model(settings, None)
    query, track = _decode([a, b], settings.max_duration_seconds, recogniser.extractors(query=True))
    result = comparison.compare(name, recogniser, query, track)
    if plot:
        from app.cli.plot import plot_alignment

        plot_alignment(plot, result, a.name, b.name)
    answer = PairVerdict.of(result)
    if as_json:
        print(answer.model_dump_json())
    else:
        display.show_comparison(answer)


def scan(
    file: Path,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_cue: Annotated[bool, typer.Option("--cue", help="Print a cue sheet.")] = False,
) -> None:
    """List the catalogue's works that are played in a concert, a medley or a broadcast."""
    from indexer.storage.settings import read_settings

    form, settings = _form(json=as_json, csv=as_csv, cue=as_cue), read_settings()
    with showing_progress() as report:
        report(Progress("decoding", 0, 1))
        from app import exports
        from app.cli import display
        from app.schemas.scans import Timeline
        from indexer.catalogue import Catalogue
        from indexer.scans import scan as scanning

        catalogue = Catalogue(settings)
        extractors = catalogue.models.active().recogniser.extractors(query=True)
        (audio,) = _decode([file], settings.max_scan_seconds, extractors)
        report(Progress("decoding", 1, 1))
        found = scanning.scan(catalogue, audio.features, report)
    answer = Timeline.of(replace(found, warnings=audio.warnings))
    if form == "json":
        print(answer.model_dump_json())
    elif form == "csv":
        print(exports.timeline_csv(answer), end="")
    elif form == "cue":
        print(exports.cue_sheet(answer, file.name), end="")
    else:
        display.show_timeline(answer)


def _form(**flags: bool) -> str:
    chosen = [name for name, given in flags.items() if given]
    if len(chosen) > 1:
        raise SamesongError(f"choose one of --{' and --'.join(chosen)}")
    return chosen[0] if chosen else "table"


def _files(paths: list[Path]) -> list[Path]:
    """A file that is named stays as often as it is named, even if it is missing."""
    from indexer.ingest.discovery import discover

    files = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
        elif (found := discover([path])).labels or found.problems:
            files += [*found.labels, *(problem.path for problem in found.problems)]
        else:
            raise SamesongError(f"{path}: found no audio files")
    return files


def _decode(files: list[Path], max_seconds: float, extractors: "Extractors") -> list["Audio"]:
    from model.audio.decoders import Decoders

    decoded = []
    with closing(Decoders()) as decoders:
        results = list(decoders.decode_all(files, max_seconds, extractors))
    for file, audio in zip(files, results, strict=True):
        if isinstance(audio, AudioError):
            with naming(file):
                raise audio
        _warn(file, audio)
        decoded.append(audio)
    return decoded


def _warn(file: Path, audio: "Audio") -> None:
    for warning in audio.warnings:
        tell(f"warning: {file}: {warning}")
