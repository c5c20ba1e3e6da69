"""Keep a hash index: a few files of falling size, and the newest rows in memory.

New rows become a small file, and a file is merged with those after it when they have grown to a
third of its size. No track costs a rebuild, and memory does not grow with the catalogue.
"""

import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from filelock import FileLock

from indexer.indexes.hash_file import HashFile, write_joined
from indexer.indexes.stamps import forget_tokens, known_tokens, new_token
from indexer.indexes.vector_keeper import MOST_DELETED_SHARE
from indexer.storage.database import Database, read_state
from indexer.storage.features import count_rows, rows_after
from model.arrays import Ints
from model.matching.hashes import HashTable
from model.runtime.files import PRIVATE_FILE
from model.runtime.progress import Progress, Report, quietly
from model.signals.base import Signal

ROWS_PER_FILE = 400  # at first
MOST_UNSAVED_ROWS = 16  # when it is tended
MOST_ROWS_IN_MEMORY = 400  # in between
GROWTH = 3

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Live:
    files: tuple[HashFile, ...]
    newest: tuple[HashTable, ...] = ()
    newest_id: int = 0

    @property
    def saved_id(self) -> int:
        return self.files[-1].stamp.last_id if self.files else 0


class HashKeeper:
    def __init__(self, folder: Path, database: Database, signal: Signal[Any]) -> None:
        self.folder, self.database, self.signal = folder, database, signal
        self.kind = signal.kinds[-1]
        self._lock_path = folder / f"{self.kind}.lock"
        self._live: _Live | None = None
        self._updating = threading.Lock()

    def current(self, report: Report = quietly) -> list[HashTable]:
        """The tables, with everything that any process has stored until now."""
        with self._updating:
            if not self._live:
                self._live = _Live(tuple(self._files()))
                if self._unsaved(self._live) > MOST_ROWS_IN_MEMORY:
                    self._live = self._tended(report, rebuild=False)
            live = self._live = self._caught_up(self._live)
        return [*(file.table for file in live.files), *live.newest]

    def tend(self, report: Report = quietly, rebuild: bool = False) -> None:
        """Save the newest rows, and take up what other processes saved. Queries go on."""
        tended = self._tended(report, rebuild)
        with self._updating:
            if self._live and _tokens(self._live.files) != _tokens(tended.files):
                self._live = tended

    def is_sound(self) -> bool:
        with FileLock(self._lock_path, mode=PRIVATE_FILE):
            live = _Live(tuple(self._files()))
        is_whole = self._unsaved(live) <= MOST_ROWS_IN_MEMORY
        return is_whole and all(file.is_sound() for file in live.files)

    def _files(self) -> list[HashFile]:
        """The fewest of this database's files that hold its rows from the first on."""
        found = list(filter(None, map(HashFile.open, self.folder.glob(f"{self.kind}.*.hashes"))))
        known = known_tokens(self.database, self.kind, _tokens(found))
        found.sort(key=lambda file: file.stamp.last_id)
        following = {file.stamp.after_id: file for file in found if file.stamp.token in known}
        files: list[HashFile] = []
        while file := following.pop(files[-1].stamp.last_id if files else 0, None):
            files.append(file)
        return files

    def _unsaved(self, live: _Live) -> int:
        with self.database.reading() as session:
            return count_rows(session, self.kind, live.saved_id)

    def _table(self, rows: Any) -> HashTable:
        return HashTable.of(
            (row.track_id, cast(Ints, self.signal.entries(row.data))) for row in rows
        )

    def _caught_up(self, live: _Live) -> _Live:
        with self.database.reading() as session:
            last_id = max(live.newest_id, live.saved_id)
            for rows in rows_after(session, self.kind, last_id, ROWS_PER_FILE):
                tables = [*live.newest, self._table(rows)]
                while len(tables) > 1 and len(tables[-2].keys) < GROWTH * len(tables[-1].keys):
                    tables[-2:] = [HashTable.joined(tables[-2:])]
                live = replace(live, newest=tuple(tables), newest_id=rows[-1].id)
        return live

    def _tended(self, report: Report, rebuild: bool) -> _Live:
        with FileLock(self._lock_path, mode=PRIVATE_FILE):
            files = self._files()
            with self.database.reading() as session:
                tracks, rows = read_state(session).track_count, sum(f.stamp.rows for f in files)
            if rebuild or rows - tracks > MOST_DELETED_SHARE * rows:
                forget_tokens(self.database, _tokens(files))
                files = []
            try:
                if self._unsaved(_Live(tuple(files))) > MOST_UNSAVED_ROWS:
                    self._save(files, tracks, report)
            except OSError as error:
                log.warning("the index could not be saved, and will be built again: %s", error)
            self._remove_others(files)
        return _Live(tuple(files))

    def _save(self, files: list[HashFile], tracks: int, report: Report) -> None:
        """Add to `files`. Each new one is kept at once, so a long build survives a kill."""
        with self.database.reading() as session:
            for rows in rows_after(session, self.kind, _Live(tuple(files)).saved_id, ROWS_PER_FILE):
                tables, count, kept = [self._table(rows)], len(rows), len(files)
                while kept and files[kept - 1].stamp.rows < GROWTH * count:
                    kept -= 1
                    tables.append(files[kept].table)
                    count += files[kept].stamp.rows
                token, merged = new_token(self.database, self.kind), _tokens(files[kept:])
                head = token, _Live(tuple(files[:kept])).saved_id, rows[-1].id, count
                write_joined(
                    path := self.folder / f"{self.kind}.{token.hex()}.hashes", tables, head
                )
                files[kept:] = filter(None, [HashFile.open(path)])
                forget_tokens(self.database, merged)
                self._remove_others(files)
                done = sum(file.stamp.rows for file in files)
                report(Progress("building the index", done, max(done, tracks)))

    def _remove_others(self, files: list[HashFile]) -> None:
        """A process that has mapped one goes on reading it. On Windows it stays until later."""
        for path in set(self.folder.glob(f"{self.kind}.*.hashes*")) - {file.path for file in files}:
            with suppress(OSError):
                path.unlink()


def _tokens(files: Sequence[HashFile]) -> list[bytes]:
    return [file.stamp.token for file in files]
