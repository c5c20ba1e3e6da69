"""Find the audio files under the paths that the user names."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from indexer.storage.metadata import clean_text
from model.errors import SamesongError

# In a folder, other files are passed over. A file that is named outright is always tried.
SUFFIXES = frozenset(
    f".{suffix}"
    for kind in (
        "3gp aac ac3 aif aifc aiff alac amr ape au caf dsf dts flac m4a m4b mka mp2 mp3 mpc",
        "oga ogg opus tak tta w64 wav wave weba wma wv",
        "asf avi flv m4v mkv mov mp4 mpeg mpg ogv webm wmv",
    )
    for suffix in kind.split()
)
# Resource forks, waste baskets and the like, which hold copies or look like audio.
SYSTEM_PREFIXES = ("._", ".Trash", "$RECYCLE.BIN", ".AppleDouble", "@eaDir", "__MACOSX")


@dataclass(frozen=True)
class Problem:
    path: Path
    cause: str


@dataclass
class Discovery:
    labels: dict[Path, dict[str, Any]] = field(default_factory=dict)  # of every file, in order
    problems: list[Problem] = field(default_factory=list)


def discover(
    paths: list[Path], works_from_folders: bool = False, suffixes: frozenset[str] = SUFFIXES
) -> Discovery:
    """With `works_from_folders`, each folder directly under a path names a work."""
    found = Discovery()
    for path in paths:
        if not path.exists():
            raise SamesongError(f"{path}: no such file or folder")
        if not path.is_dir():
            found.labels.setdefault(canonical(path), {})
            continue
        root = path.resolve()
        for file in _walk(root, suffixes, found.problems, {root}):
            labels = found.labels.setdefault(file, {})
            if works_from_folders and file.parent != root:
                labels["work_id"] = clean_text(file.parts[len(root.parts)])
    return found


def canonical(file: Path) -> Path:
    """One spelling for a file's path, which keeps its own name even if it is a link."""
    return Path(os.path.realpath(file.parent), file.name)


def _walk(
    folder: Path, suffixes: frozenset[str], problems: list[Problem], above: set[Path]
) -> list[Path]:
    """`above` holds the real paths of the folders that we are in, so a link cannot loop."""
    files = []
    try:
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            path = folder / entry.name
            if entry.name.startswith(SYSTEM_PREFIXES):
                continue
            if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
                if (real := path.resolve()) not in above:
                    files += _walk(path, suffixes, problems, above | {real})
            elif path.suffix.lower() in suffixes:
                files.append(path)
    except OSError as error:
        problems.append(Problem(folder, f"cannot be read: {error.strerror}"))
    return files
