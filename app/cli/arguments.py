"""What the commands that take recordings do first, before they load torch."""

from pathlib import Path
from typing import TYPE_CHECKING

from model.errors import SamesongError

if TYPE_CHECKING:
    from model.audio.decoders import Decoders


def chosen_form(**flags: bool) -> str:
    chosen = [name for name, given in flags.items() if given]
    if len(chosen) > 1:
        raise SamesongError(f"choose one of --{' and --'.join(chosen)}")
    return chosen[0] if chosen else "table"


def files_under(paths: list[Path]) -> list[Path]:
    """A file that is named stays as often as it is named, even if it is missing."""
    from indexer.ingest.finding.discovery import discover

    files = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
        elif (found := discover([path])).labels or found.problems:
            files += [*found.labels, *(problem.path for problem in found.problems)]
        else:
            raise SamesongError(f"{path}: found no audio files")
    return files


def started_decoders() -> Decoders:
    """One decoder loads its libraries on another core, while this process loads its own."""
    from model.audio.decoders import Decoders

    decoders = Decoders()
    decoders.start()
    return decoders
