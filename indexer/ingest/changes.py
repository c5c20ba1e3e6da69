"""Find the files of a run that must be read. The others only take on their new labels."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlalchemy import Row, select, update
from sqlalchemy.orm import Session

from indexer.catalogue import Catalogue
from indexer.ingest.arrivals import Location
from indexer.ingest.discovery import Labels, Problem
from indexer.ingest.identity import Identity
from indexer.ingest.outdated import WARNING, is_outdated, note_use
from indexer.ingest.sheets import Sheets, checksum
from indexer.ingest.stamps import is_unchanged, is_untouched, stamp_of
from indexer.ingest.store import labels_for
from indexer.storage.assignment import assign, new_labels
from indexer.storage.tables.files import File
from indexer.storage.tables.tracks import Track

PATHS_PER_LOOKUP = 2000


@dataclass
class Changes:
    new: list[Location] = field(default_factory=list)
    changed: list[Location] = field(default_factory=list)
    unchanged: int = 0
    failures: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)


def find_changes(catalogue: Catalogue, labels: Labels, listed_ns: Mapping[Path, int]) -> Changes:
    survey, files = _Survey(catalogue, labels, listed_ns), list(labels.items())
    for first in range(0, len(files), PATHS_PER_LOOKUP):
        survey.look_at(files[first : first + PATHS_PER_LOOKUP])
    return survey.changes


class _Survey:
    """Its loop runs for every file of a rerun, so each call in it shows in that run's time."""

    def __init__(self, catalogue: Catalogue, labels: Labels, listed_ns: Mapping[Path, int]) -> None:
        self.catalogue, self.labels, self.listed_ns = catalogue, labels, listed_ns
        self.changes, self.sheets = Changes(), Sheets()

    def look_at(self, files: list[tuple[Path, dict[str, Any]]]) -> None:
        known = self._rows([os.fsencode(path) for path, _ in files], any(s for _, s in files))
        touched, relabelled = [], []
        for path, labels, status in self._regular(files):
            if not (rows := known.get(os.fsencode(path))):
                self.changes.new.append(self._location(path, status))
                continue
            row, sheets_stamp = rows[0], self.sheets.stamp(os.path.dirname(path))
            is_settled = row.sheets_stamp == sheets_stamp
            if not is_unchanged(row, status) or not (
                is_settled or row.sheet_checksum == checksum(self.sheets.of(path))
            ):
                self.changes.changed.append(self._location(path, status))
                continue
            self.changes.unchanged += 1
            if not is_settled or not is_untouched(row, status):
                stamp = stamp_of(status) | {"sheets_stamp": sheets_stamp}
                touched += [(row.path, own.track_id, stamp) for own in rows]
            if labels and any(new_labels(own.labels, labels) for own in rows):
                relabelled.append(self._location(path, status))
        if touched or relabelled:
            with self.catalogue.database.writing() as session:
                for key, track_id, stamp in touched:
                    row_of = update(File).filter_by(path=key, track_id=track_id).values(stamp)
                    session.connection().execute(row_of)
                for place in relabelled:
                    self._relabel(session, place)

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

    def _regular(
        self, files: list[tuple[Path, dict[str, Any]]]
    ) -> Iterator[tuple[Path, dict[str, Any], os.stat_result]]:
        for path, labels in files:
            try:
                status = os.stat(path)
            except OSError as error:
                self.changes.failures.append(Problem(path, f"cannot be read: {error.strerror}"))
                continue
            if stat.S_ISREG(status.st_mode):
                yield path, labels, status
            else:
                self.changes.failures.append(Problem(path, "not a regular file"))

    def _location(self, path: Path, status: os.stat_result) -> Location:
        sheets_stamp = self.sheets.stamp(os.path.dirname(path))
        sheet = self.sheets.of(path) if sheets_stamp else None
        stamp = stamp_of(status) | {"sheets_stamp": sheets_stamp, "sheet_checksum": checksum(sheet)}
        return Location(path, stamp, sheet, self.listed_ns.get(path))

    def _relabel(self, session: Session, place: Location) -> None:
        """Apply what a manifest or folder says now that it did not say before."""
        identity = Identity(session, self.catalogue.settings, self.labels)
        labels = self.labels[place.path]
        for row in session.scalars(select(File).filter_by(path=place.key, is_former=False)).all():
            track = session.get_one(Track, row.track_id)
            if is_outdated(session, place, labels, track.audio_digest):
                self.changes.warnings.append(Problem(place.path, WARNING))
                return
            if not identity.accepts(track, labels_for(track, labels), place):
                # It is a track of its own now, which needs the file's tags and features.
                self.changes.unchanged -= 1
                self.changes.changed.append(place)
                return
            assign(session, track, new_labels(row.labels, labels_for(track, labels)))
            row.labels = row.labels | labels
        note_use(session, place, labels)
