"""Bring the catalogue up to date with a set of files."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from indexer.catalogue import Catalogue
from indexer.ingest.backfill import catch_up
from indexer.ingest.files.arrivals import NOT_SHARED, Arrival, Location, from_file
from indexer.ingest.finding.discovery import Labels, Problem
from indexer.ingest.identity.changes import find_changes
from indexer.ingest.identity.deciding import Identity, Turn
from indexer.ingest.identity.outdated import is_outdated
from indexer.ingest.identity.store import store
from indexer.ingest.paths import Request
from indexer.ingest.prune import count_displaced
from indexer.ingest.prune import prune as prune_folders
from model.audio.decoders import on_all_cores
from model.audio.images import read_tracks
from model.runtime.batching import in_batches
from model.runtime.progress import Progress, Report, quietly

# Files that wait for their turn keep their features up to this size. The others are read again.
WAITING_BYTES = 128 << 20

# Gives one result for each file, in order.
Reader = Callable[[Catalogue, list[Location], Labels], Iterator[Arrival | Problem]]


@dataclass
class Summary:
    counts: Counter[str] = field(default_factory=Counter)  # added, replaced, known, unchanged
    failures: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    completed: int = 0  # tracks that were given features that they lacked
    removed: int = 0


def decode_here(
    catalogue: Catalogue, places: list[Location], labels: Labels
) -> Iterator[Arrival | Problem]:
    extractors = catalogue.models.active().recogniser.extractors(query=False)
    limit = catalogue.settings.max_duration_seconds

    def read(place: Location) -> Arrival | Problem:
        audio = read_tracks(catalogue.decoders, place.path, limit, extractors, place.sheet)
        return from_file(place, labels[place.path], audio)

    return on_all_cores(read, places)


def index_files(
    catalogue: Catalogue,
    request: Request,
    prune: bool = False,
    report: Report = quietly,
    read: Reader = decode_here,
) -> Summary:
    """All that the command does. The summary has none of the request's own notes."""
    summary = ingest(catalogue, request.labels, report, read, request.listed_ns)
    summary.failures[:0] = request.problems
    if prune:
        pruned = prune_folders(catalogue, request.folders, [p.path for p in summary.failures])
        summary.removed = pruned.removed_tracks
        summary.notes += [
            f"{folder} is empty and may be an unmounted drive; its tracks were kept"
            for folder in pruned.empty_folders
        ]
    elif count := count_displaced(catalogue, request.folders):
        summary.notes.append(f"{count} tracks have lost their file to other audio; see --prune")
    return summary


def ingest(
    catalogue: Catalogue,
    labels: Labels,
    report: Report = quietly,
    read: Reader = decode_here,
    listed_ns: Mapping[Path, int] | None = None,
) -> Summary:
    """Index what is new or changed. Every batch is committed, and none rests on a file that is
    still unread, so a run may stop anywhere. `listed_ns` dates the labels from a manifest."""
    changes = find_changes(catalogue, labels, listed_ns or {})
    summary = Summary(+Counter(unchanged=changes.unchanged), changes.failures, changes.warnings)
    # New paths come first, so that most moved tracks have a file again when their old one is read.
    run = _Run(catalogue, labels, summary, report, unread=changes.new + changes.changed)
    for turn in Turn:
        run.take(turn, read)
    # Only now is it known which of these files are other tracks than their paths held before.
    summary.warnings += find_changes(catalogue, run.withheld, listed_ns or {}).warnings
    recogniser = catalogue.models.active().recogniser
    summary.completed = catch_up(catalogue, recogniser, report)
    catalogue.indexes.tend(recogniser.signals, report)
    return summary


@dataclass
class _Run:
    catalogue: Catalogue
    labels: Labels
    summary: Summary
    report: Report
    unread: list[Location]
    waiting: list[Arrival] = field(default_factory=list)
    waiting_bytes: int = 0
    withheld: Labels = field(default_factory=dict)
    done: int = 0

    def __post_init__(self) -> None:
        self.total = len(self.unread)

    def take(self, turn: Turn, read: Reader) -> None:
        """Store the files whose turn it is, and put off the others."""
        waiting, unread = self.waiting, self.unread
        self.waiting, self.unread, self.waiting_bytes = [], [], 0
        results = chain(waiting, read(self.catalogue, unread, self.labels) if unread else ())
        due = self._due(results, turn)
        for batch in in_batches(due, lambda item: item.columns, self.catalogue.device):
            stored = store(self.catalogue, batch, self.labels)
            self.summary.counts.update(outcome for _, outcome in stored)

    def _due(self, results: Iterable[Arrival | Problem], turn: Turn) -> Iterator[Arrival]:
        for result in results:
            if isinstance(result, Problem):
                self.summary.failures.append(result)
            elif item := self._admitted(result, turn):
                yield item
            else:
                continue
            self.done += 1
            self.report(Progress("indexing", self.done, self.total))

    def _admitted(self, read: Arrival, turn: Turn) -> Arrival | None:
        assert read.location
        item, warnings = read, list(read.audio.warnings)
        with self.catalogue.database.reading() as session:
            if is_outdated(session, read.location, item.labels, item.digest):
                item = item.with_labels({})
                self.withheld[read.location.path] = read.labels
            is_due = Identity(session, self.catalogue.settings, self.labels).turn(item) <= turn
        if not is_due:
            self.waiting_bytes += sum(len(data) for own in read.features for data in own.values())
            if self.waiting_bytes <= WAITING_BYTES:
                self.waiting.append(read)
            else:
                self.unread.append(read.location)
            return None
        if item.parts and (unused := sorted(item.labels.keys() & NOT_SHARED)):
            warnings.append(f"the manifest's {', '.join(unused)} cannot hold for all its tracks")
        self.summary.warnings += [Problem(read.location.path, warning) for warning in warnings]
        return item
