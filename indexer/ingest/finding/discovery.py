"""Find the audio files under the paths that the user names."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from indexer.ingest.finding.names import COMPANION_SUFFIXES, SUFFIXES, is_system_folder
from indexer.storage.metadata import clean_text
from model.errors import SamesongError

# Resource forks, and what Android has deleted or is still writing.
SYSTEM_FILE = re.compile(r"\._|\.(trashed|pending)-\d+-")

Labels = dict[Path, dict[str, Any]]


@dataclass(frozen=True)
class Problem:
    path: Path
    cause: str


@dataclass
class Discovery:
    labels: Labels = field(default_factory=dict)  # of every file, in order
    problems: list[Problem] = field(default_factory=list)
    unknown_suffixes: Counter[str] = field(default_factory=Counter)  # of files passed over
    # The paths by which a folder was reached through links, under its real path.
    links: defaultdict[Path, list[Path]] = field(default_factory=lambda: defaultdict(list))

    def add(self, listed: Labels) -> list[Path]:
        """Take in files by their canonical paths, and return the paths that they have here.

        One that was found keeps the path it has.
        """
        added = []
        for file, labels in listed.items():
            linked = (folder / file.name for folder in self.links.get(file.parent, ()))
            for path in [path for path in (file, *linked) if path in self.labels] or [file]:
                self.labels[path] = self.labels.get(path, {}) | labels
                added.append(path)
        return added

    def notes(self) -> list[str]:
        """What the user should hear of the files that were passed over."""
        if not self.unknown_suffixes:
            return []
        kinds = ", ".join(f"{name} ({n})" for name, n in self.unknown_suffixes.most_common(10))
        return [f"passed over files with unknown suffixes: {kinds}; name a file to have it tried"]


def discover(
    paths: list[Path],
    works_from_folders: bool = False,
    suffixes: frozenset[str] = SUFFIXES,
    data_dir: Path | None = None,
) -> Discovery:
    """With `works_from_folders`, each folder directly under a path names a work.

    A path itself is always entered, or tried if it is a file. Below it, `data_dir` is passed over.
    """
    found, work_named = Discovery(), cache(clean_text)
    barred = {data_dir.resolve()} if data_dir else set()
    for path in paths:
        try:
            path.stat()  # `exists` would take a refusal for absence
        except FileNotFoundError, NotADirectoryError:
            raise SamesongError(f"{path}: no such file or folder") from None
        if not path.is_dir():
            found.labels.setdefault(canonical(path), {})
            continue
        root = path.resolve()
        for file in _walk(root, root, barred, suffixes, found):
            labels = found.labels.setdefault(file, {})
            if works_from_folders and len(file.parts) > len(root.parts) + 1:
                labels["work_id"] = work_named(file.parts[len(root.parts)])
    return found


def canonical(file: Path) -> Path:
    """One spelling for a file's path, which keeps its own name even if it is a link."""
    return Path(os.path.realpath(file.parent), file.name)


def _walk(
    folder: Path, real: Path, barred: set[Path], suffixes: frozenset[str], found: Discovery
) -> Iterator[Path]:
    """`barred` gains the real paths of the folders that we are in, so a link cannot loop."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        found.problems.append(Problem(folder, f"cannot be read: {error.strerror}"))
        return
    if real != folder:
        found.links[real].append(folder)
    barred = barred | {real}
    for entry in entries:
        if SYSTEM_FILE.match(entry.name):
            continue
        if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
            path = folder / entry.name
            target = path.resolve() if entry.is_symlink() else real / entry.name
            if target not in barred and not is_system_folder(path):
                yield from _walk(path, target, barred, suffixes, found)
        elif (suffix := os.path.splitext(entry.name)[1].lower()) in suffixes:
            yield folder / entry.name
        elif suffix and suffix not in COMPANION_SUFFIXES:
            found.unknown_suffixes[suffix] += 1
