"""What the user asks to have indexed. Needs no catalogue, so a mistake is reported at once."""

from dataclasses import dataclass
from pathlib import Path

from indexer.ingest.finding.discovery import Labels, Problem, discover
from indexer.ingest.finding.sheets import Sheets, is_sheet
from indexer.ingest.manifests.reader import read_manifest
from model.errors import SamesongError


@dataclass(frozen=True)
class Request:
    labels: Labels  # of every file, in order
    listed_ns: dict[Path, int]  # for the files of a manifest, when it was saved
    folders: list[Path]
    problems: list[Problem]
    notes: list[str]


def gather(
    paths: list[Path],
    manifest: Path | None = None,
    works_from_folders: bool = False,
    data_dir: Path | None = None,
) -> Request:
    found = discover(paths, works_from_folders, data_dir=data_dir)
    listed_ns, notes = {}, []
    if manifest:
        listed = read_manifest(manifest)
        notes += listed.notes
        listed_ns = dict.fromkeys(found.add(listed.labels), manifest.stat().st_mtime_ns)
    notes += found.notes()
    if not found.labels and not found.problems:
        raise SamesongError("; ".join(["found no audio files; nothing was changed", *notes]))
    if any(is_sheet(path.name) for path in paths):
        found.problems += _named_sheets(found.labels)
    folders = [path for path in paths if path.is_dir()]
    return Request(found.labels, listed_ns, folders, found.problems, notes)


def _named_sheets(labels: Labels) -> list[Problem]:
    """Takes them out of `labels`. One that comes with its audio, as `*` gives it, is no fault."""
    named, sheets = [path for path in labels if is_sheet(path.name)], Sheets()
    for path in named:
        del labels[path]
    folders = {path.parent for path in named}
    served = {path.parent for path in labels if path.parent in folders and sheets.of(path)}
    cause = "a cue sheet holds no sound; name its audio file or its folder"
    return [Problem(path, cause) for path in named if path.parent not in served]
