"""Find the cue sheet beside a file. A sheet only describes files: it never adds one to a run."""

import os
import stat
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path, PureWindowsPath

from indexer.ingest.finding.names import SUFFIXES
from model.audio.cue import Sheet, decode_text, parse

LARGEST_BYTES = 1 << 20
NOT_UTF_8 = "is not UTF-8 and was read as Windows-1252; if its titles are wrong, save it as UTF-8"


class Sheets:
    """Lists each folder once, so make a new one for each run."""

    def __init__(self) -> None:
        self.stamp = cache(_stamp)
        self._in_folder = lru_cache(16)(_in_folder)

    def of(self, file: Path) -> Sheet | None:
        return self._in_folder(file.parent).get(file.name)


def is_sheet(name: str) -> bool:
    return name[-4:].lower() == ".cue" and not name.startswith("._")


def checksum(sheet: Sheet | None) -> int:
    if not sheet or not (sheet.entries or sheet.fault):
        return 0
    return zlib.crc32(ascii((sheet.entries, sheet.fault)).encode())


def _stamp(key: bytes) -> int:
    """It changes whenever what a folder's sheets say of a file may have. 0 if there are none."""
    names = _names(folder := os.fsdecode(key) or os.curdir)
    times = [
        (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        for _, status in _sheet_files(folder, names)
    ]
    return zlib.crc32(ascii((sorted(times), sorted(names))).encode()) if times else 0


def _names(folder: str | Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _sheet_files(folder: str | Path, names: list[str]) -> Iterator[tuple[str, os.stat_result]]:
    for name in sorted(filter(is_sheet, names)):
        with suppress(OSError):
            status = os.stat(os.path.join(folder, name))
            if stat.S_ISREG(status.st_mode) and status.st_size <= LARGEST_BYTES:
                yield name, status


def _in_folder(folder: Path) -> dict[str, Sheet]:
    """By the name of the audio file. Of several sheets, the soundest and then the first counts."""
    names = _names(folder)
    audio = _AudioNames(names)
    offers: defaultdict[str, list[Sheet]] = defaultdict(list)
    strays = []
    for name, _ in _sheet_files(folder, names):
        sheets = _read(folder / name)
        named = {written: audio.named(written) for written in sheets}
        for written, sheet in sheets.items():
            files = named[written] or (audio.beside(name) if len(sheets) == 1 else [])
            if sum(files == other for other in named.values()) > 1:
                continue  # such as CD1/a.wav and CD2/a.wav
            for file in files:
                offers[file].append(replace(sheet, names_file=_plain(file) == _plain(written)))
            if not files and len(sheet.entries) > audio.count:  # so not cut into files since
                strays.append(f"{name} was not used: it names {written!r}, which is not beside it")
    found = dict.fromkeys(names, Sheet(warnings=tuple(strays))) if strays else {}
    return found | {file: min(own, key=_doubts) for file, own in offers.items()}


def _doubts(sheet: Sheet) -> tuple[bool, ...]:
    return bool(sheet.fault), not sheet.names_file, bool(sheet.warnings)


def _read(path: Path) -> dict[str, Sheet]:
    try:
        text, is_certain = decode_text(path.read_bytes())
    except OSError as error:
        return {"": Sheet(fault=f"{path.name} cannot be read: {error.strerror}")}
    warnings = () if is_certain else (f"{path.name} {NOT_UTF_8}",)
    return {
        written: replace(
            sheet, warnings=warnings, fault=sheet.fault and f"{path.name}: {sheet.fault}"
        )
        for written, sheet in parse(text).items()
    }


class _AudioNames:
    """Sheets come from systems that ignore case, and outlive the WAV that they were made for."""

    def __init__(self, names: list[str]) -> None:
        self._by_stem: defaultdict[str, list[str]] = defaultdict(list)
        for name in names:
            stem, suffix = os.path.splitext(_plain(name))
            if suffix in SUFFIXES:
                self._by_stem[stem].append(name)
        self.count = len(self._by_stem)

    def named(self, written: str) -> list[str]:
        """The file of that name, in every format that it is there in. Folders do not count."""
        path = PureWindowsPath(_plain(written))
        return [] if ".." in path.parts else self._by_stem.get(path.stem, [])

    def beside(self, sheet_name: str) -> list[str]:
        """As `album.flac` is beside `album.cue` and `album.flac.cue`."""
        stem = os.path.splitext(_plain(sheet_name))[0]
        return self._by_stem.get(stem) or self._by_stem.get(os.path.splitext(stem)[0], [])


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()
