"""Find the files of a run that must be read. The others only take on their new labels."""

import os
import stat
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import batched
from pathlib import Path
from typing import Any

from sqlalchemy import Row, bindparam, select, update
from sqlalchemy.orm import Session

from indexer.catalogue import Catalogue
from indexer.ingest.files.arrivals import Location
from indexer.ingest.files.stamps import is_unchanged, is_untouched, stamp_of
from indexer.ingest.finding.discovery import Labels, Problem
from indexer.ingest.finding.sheets import Sheets, checksum
from indexer.ingest.identity.deciding import Identity
from indexer.ingest.identity.outdated import WARNING, is_outdated, note_use
from indexer.ingest.identity.store import labels_for
from indexer.storage.assignment import assign, new_labels
from indexer.storage.tables.files import File, OutdatedLabels
from indexer.storage.tables.tracks import Track

PATHS_PER_LOOKUP = 2000
SEPARATOR = os.sep.encode()


@dataclass
class Changes:
    new: list[Location] = field(default_factory=list)
    changed: list[Location] = field(default_factory=list)
    unchanged: int = 0
    failures: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)


def find_changes(catalogue: Catalogue, labels: Labels, listed_ns: Mapping[Path, int]) -> Changes:
    survey = _Survey(catalogue, labels, listed_ns)
    for files in batched(labels.items(), PATHS_PER_LOOKUP, strict=False):
        survey.look_at(files)
    return survey.changes


class _Survey:
    """Its loop runs for every file of a rerun, so each call in it shows in that run's time."""

    def __init__(self, catalogue: Catalogue, labels: Labels, listed_ns: Mapping[Path, int]) -> None:
        self.catalogue, self.labels, self.listed_ns = catalogue, labels, listed_ns
        self.changes, self.sheets = Changes(), Sheets()

    def look_at(self, files: Sequence[tuple[Path, dict[str, Any]]]) -> None:
        keys = [os.fsencode(path) for path, _ in files]
        known = self._rows(keys, with_labels=any(labels for _, labels in files))
        touched: dict[bytes, dict[str, Any]] = {}
        relabelled = []
        for (path, labels), key in zip(files, keys, strict=True):
            if not (status := self._status(path, key)):
                continue
            if not (rows := known.get(key)):
                self.changes.new.append(self._location(path, status))
                continue
            row, sheets_stamp = rows[0], self.sheets.stamp(key[: key.rfind(SEPARATOR) + 1])
            if row.sheets_stamp != sheets_stamp or not is_untouched(row, status):
                place = self._location(path, status)
                if row.sheet_checksum != place.stamp["sheet_checksum"] or not is_unchanged(
                    row, status
                ):
                    self.changes.changed.append(place)
                    continue
                touched[key] = place.stamp
            self.changes.unchanged += 1
            if labels and any(new_labels(own.labels, labels) for own in rows):
                relabelled.append(self._location(path, status))
        if touched or relabelled:
            with self.catalogue.database.writing() as session:
                _restamp(session, touched)
                self._relabel(session, relabelled)

    def _rows(self, keys: list[bytes], with_labels: bool) -> dict[bytes, list[Row[Any]]]:
        columns = select(
            *File.stamp_columns(), File.track_id, File.sheets_stamp, File.sheet_checksum
        )
        columns = columns.add_columns(File.labels) if with_labels else columns
        known: defaultdict[bytes, list[Any]] = defaultdict(list)
        with self.catalogue.database.reading() as session:
            wanted = columns.where(File.path.in_(keys), ~File.is_former)
            for row in session.connection().execute(wanted).all():
                known[row[0]].append(row)
        return known

    def _status(self, path: Path, key: bytes) -> os.stat_result | None:
        try:
            if stat.S_ISREG((status := os.stat(key)).st_mode):
                return status
            cause = "not a regular file"
        except OSError as error:
            cause = f"cannot be read: {error.strerror}"
        self.changes.failures.append(Problem(path, cause))
        return None

    def _location(self, path: Path, status: os.stat_result) -> Location:
        sheets_stamp = self.sheets.stamp(os.path.join(os.fsencode(os.path.dirname(path)), b""))
        sheet = self.sheets.of(path) if sheets_stamp else None
        stamp = stamp_of(status) | {"sheets_stamp": sheets_stamp, "sheet_checksum": checksum(sheet)}
        return Location(path, stamp, sheet, self.listed_ns.get(path))

    def _relabel(self, session: Session, places: list[Location]) -> None:
        """Apply what a manifest or folder says now that it did not say before."""
        identity = Identity(session, self.catalogue.settings, self.labels)
        by_key = {place.key: place for place in places}
        rows = select(File, Track).join(Track).where(File.path.in_(by_key), ~File.is_former)
        left = set(
            session.scalars(select(OutdatedLabels.path).where(OutdatedLabels.path.in_(by_key)))
        )
        order, refused = {key: number for number, key in enumerate(by_key)}, set()
        for row, track in sorted(session.execute(rows), key=lambda pair: order[pair[0].path]):
            if (place := by_key[row.path]).key in refused:
                continue
            labels = self.labels[place.path]
            if row.path in left and is_outdated(session, place, labels, track.audio_digest):
                self.changes.warnings.append(Problem(place.path, WARNING))
                refused.add(row.path)
            elif not identity.accepts(track, own := labels_for(track, labels), place):
                # It is a track of its own now, which needs the file's tags and features.
                self.changes.unchanged -= 1
                self.changes.changed.append(place)
                refused.add(row.path)
            else:
                assign(session, track, new_labels(row.labels, own))
                row.labels = row.labels | labels
                if row.path in left:
                    note_use(session, place, labels)


def _restamp(session: Session, stamps: dict[bytes, dict[str, Any]]) -> None:
    """So that the next run need not look into these files again."""
    if stamps:
        rows = update(File).where(File.path == bindparam("key"), ~File.is_former)
        session.connection().execute(rows, [{"key": key} | own for key, own in stamps.items()])
