"""Bring the catalogue up to date with a set of files."""

import os
import stat
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlalchemy import select

from indexer.catalogue import Catalogue
from indexer.ingest.backfill import backfill
from indexer.ingest.discovery import Problem
from indexer.ingest.store import Arrival, Location, arrival, relabel, store
from indexer.storage.assignment import new_labels
from indexer.storage.tables.files import File
from model.audio.decoding import Audio
from model.errors import AudioError
from model.runtime.batching import in_batches
from model.runtime.progress import Progress, Report, quietly
from model.signals.music.stored_cqt import column_count

PATHS_PER_LOOKUP = 2000

Labels = dict[Path, dict[str, Any]]
# Gives one result for each file, in order.
Reader = Callable[[Catalogue, list[Location], Labels], Iterator[Arrival | Problem]]


@dataclass
class Summary:
    counts: Counter[str] = field(default_factory=Counter)  # added, replaced, known, unchanged
    failures: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)


def decode_here(
    catalogue: Catalogue, places: list[Location], labels: Labels
) -> Iterator[Arrival | Problem]:
    results = catalogue.decoders.decode_all(
        [place.path for place in places],
        catalogue.settings.max_duration_seconds,
        catalogue.models.active().recogniser.extractors(query=False),
    )
    for place, audio in zip(places, results, strict=True):
        yield from_file(place, labels[place.path], audio)


def from_file(
    place: Location, labels: dict[str, Any], audio: Audio | AudioError
) -> Arrival | Problem:
    if isinstance(audio, AudioError):
        return Problem(place.path, str(audio))
    return arrival(audio, place.path.name, labels, place)


def ingest(
    catalogue: Catalogue, labels: Labels, report: Report = quietly, read: Reader = decode_here
) -> Summary:
    """Index what is new or changed. Every batch is committed, so a stopped run loses nothing."""
    summary = Summary()
    pending = _pending(catalogue, labels, summary)

    def arrivals() -> Iterator[Arrival]:
        results = zip(pending, read(catalogue, pending, labels), strict=True)
        for done, (place, result) in enumerate(results, 1):
            if isinstance(result, Problem):
                summary.failures.append(result)
            else:
                summary.warnings += [Problem(place.path, warning) for warning in result.warnings]
                yield result
            report(Progress("indexing", done, len(pending)))

    for batch in in_batches(arrivals(), lambda item: column_count(item.features), catalogue.device):
        summary.counts.update(outcome for _, outcome in store(catalogue, batch))
    recogniser = catalogue.models.active().recogniser
    backfill(catalogue, recogniser, report)
    catalogue.indexes.tend(recogniser.signals, report)
    return summary


def _pending(catalogue: Catalogue, labels: Labels, summary: Summary) -> list[Location]:
    """The files that need decoding. The others only take on their new labels."""
    new: list[Location] = []
    changed: list[Location] = []
    paths = list(labels)
    for first in range(0, len(paths), PATHS_PER_LOOKUP):
        places = {
            os.fsencode(place.path): place
            for place in _locate(paths[first : first + PATHS_PER_LOOKUP], summary)
        }
        with catalogue.database.reading() as session:
            rows = session.execute(select(File.__table__).where(File.path.in_(places)))
            known = {row.path: row for row in rows}
        relabelled = {}
        for key, place in places.items():
            if not (row := known.get(key)):
                new.append(place)
            elif (row.size, row.modified_ns) != (place.size, place.modified_ns):
                changed.append(place)
            else:
                summary.counts["unchanged"] += 1
                if new_labels(row.labels, labels[place.path]):
                    relabelled[key] = labels[place.path]
        _relabel(catalogue, relabelled)
    # New paths come first: if a file was moved and another took its name, its track follows it.
    return new + changed


def _locate(paths: list[Path], summary: Summary) -> Iterator[Location]:
    for path in paths:
        try:
            status = path.stat()
        except OSError as error:
            summary.failures.append(Problem(path, f"cannot be read: {error.strerror}"))
            continue
        if stat.S_ISREG(status.st_mode):
            yield Location(path, status.st_size, status.st_mtime_ns)
        else:
            summary.failures.append(Problem(path, "not a regular file"))


def _relabel(catalogue: Catalogue, labels: dict[bytes, dict[str, Any]]) -> None:
    if labels:
        with catalogue.database.writing() as session:
            for file in session.scalars(select(File).where(File.path.in_(labels))).all():
                relabel(session, file, labels[file.path])
