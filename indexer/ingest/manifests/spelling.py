"""Find the file that a list names, though the disk spells its path otherwise."""

import os
import unicodedata
from collections import defaultdict
from functools import cache
from pathlib import Path


class Speller:
    """Lists each folder once, so make a new one for each list."""

    def __init__(self, folder: Path) -> None:
        self._start = Path(os.path.realpath(folder))
        self._names_in = cache(_names_in)
        self._folder = cache(self._real_folder)

    def find(self, written: str) -> Path:
        """The canonical path, whether or not there is such a file.

        A relative path starts from the folder. Backslashes may separate its parts, and accents
        may be composed or not: a Mac stores "é" as two characters, and a keyboard gives one.
        """
        written = os.path.expanduser(written)
        if "\\" in written and not os.path.exists(self._start / written):
            written = written.replace("\\", "/")
        parent, name = os.path.split(written)
        return self._child(self._folder(parent), name)

    def _real_folder(self, written: str) -> Path:
        folder = self._start
        for name in Path(written).parts:
            folder = self._child(folder, name)
        return Path(os.path.realpath(folder))

    def _child(self, folder: Path, name: str) -> Path:
        alike = self._names_in(folder).get(_composed(name).lower(), [])
        # Case is left to the disk to judge, since some tell "a" from "A".
        if name not in alike and not os.path.lexists(folder / name):
            alike = [other for other in alike if _composed(other) == _composed(name)]
        return folder / (alike[0] if len(alike) == 1 else name)


def _names_in(folder: Path) -> dict[str, list[str]]:
    alike = defaultdict(list)
    try:
        for name in os.listdir(folder):
            alike[_composed(name).lower()].append(name)
    except OSError:
        return {}  # reading the file fails too, and is reported
    return alike


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
