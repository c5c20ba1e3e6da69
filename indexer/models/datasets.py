"""Labelled data for training and evaluation: folders, published lists, or the catalogue."""

from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from indexer.ingest.finding.discovery import SUFFIXES, Problem, discover
from indexer.models.lists import read_list
from indexer.storage.database import Database
from indexer.storage.features import read_features
from indexer.works.labels import works_of_tracks
from model.audio.decoders import Decoders
from model.audio.decoding import Audio
from model.audio.reading.stream import SHORTEST_SECONDS
from model.errors import AudioError, SamesongError
from model.evaluation.collection import Example
from model.features import Extractors
from model.runtime.progress import Progress, Report
from model.signals.music.stored_cqt import CQT, Packed, pack
from model.units import BINS, COLUMN_SECONDS, HOPS_PER_COLUMN

FEATURE_SUFFIX = ".mm"  # the authors' features: raw float16 (hops, 84)


@dataclass
class Dataset:
    works: dict[Path, str | None]  # of each file
    missing: int = 0  # tracks that a list names and the download lacks
    problems: list[Problem] = field(default_factory=list)

    def examples(
        self, max_seconds: float, extractors: Extractors, report: Report
    ) -> Iterator[Example]:
        """The tracks that can be read. The others are added to `problems`."""
        with closing(Decoders()) as decoders:
            files = [path for path in self.works if path.suffix != FEATURE_SUFFIX]
            yield from self._examples(decoders.decode_all(files, max_seconds, extractors), report)

    def _examples(self, decoded: Iterator[Audio | AudioError], report: Report) -> Iterator[Example]:
        for done, (path, work) in enumerate(self.works.items(), 1):
            try:
                if path.suffix == FEATURE_SUFFIX:
                    yield work, {CQT: _authors_features(path).tobytes()}
                elif isinstance(audio := next(decoded), AudioError):
                    raise audio
                else:
                    yield work, audio.features
            except AudioError as error:
                self.problems.append(Problem(path, str(error)))
            report(Progress("reading", done, len(self.works)))


def read_dataset(path: Path, files: Path | None = None) -> Dataset:
    """One folder per work, a Discogs-VI JSON file or an SHS100K list.

    A list's audio or features are looked for under `files`, or else beside it.
    """
    if path.is_dir():
        found = discover([path], True, SUFFIXES | {FEATURE_SUFFIX})
        works = {
            file: found.labels[file].get("work_id") for file in _one_per_track(list(found.labels))
        }
        return Dataset(works, problems=found.problems)
    listed = read_list(path)
    found = discover([files or path.parent], suffixes=SUFFIXES | {FEATURE_SUFFIX})
    by_name: dict[str, Path] = {}
    for file in _one_per_track(list(found.labels)):
        by_name |= {file.stem: file, f"{file.parent.name}/{file.stem}": file}
    located = [(next(filter(None, map(by_name.get, names)), None), work) for work, names in listed]
    missing = sum(file is None for file, _ in located)
    if missing == len(located):
        raise SamesongError(f"found no audio or features for the {missing} tracks of {path.name}")
    return Dataset({file: work for file, work in located if file}, missing, found.problems)


def labelled_works(database: Database, seen: Collection[str]) -> dict[int, str]:
    with database.reading() as session:
        return works_of_tracks(session, seen)


def catalogue_examples(
    database: Database, works: dict[int, str], kinds: Collection[str], report: Report
) -> Iterator[Example]:
    with database.reading() as session:
        for done, (track_id, work) in enumerate(works.items(), 1):
            if CQT in (features := read_features(session, track_id, kinds)):
                yield work, features
            report(Progress("reading", done, len(works)))


def _one_per_track(files: list[Path]) -> list[Path]:
    """Where a track has both features and audio, the features save decoding."""
    features = {file for file in files if file.suffix == FEATURE_SUFFIX}
    return [f for f in files if f in features or f.with_suffix(FEATURE_SUFFIX) not in features]


def _authors_features(path: Path) -> Packed:
    try:
        values = np.fromfile(path, "<f2")
    except OSError as error:
        raise AudioError(f"cannot be read: {error.strerror}") from error
    columns = len(values) // (HOPS_PER_COLUMN * BINS)
    if len(values) % BINS or not (np.isfinite(values) & (values >= 0)).all():
        raise AudioError(f"not float16 magnitudes in {BINS} bins")
    if columns * COLUMN_SECONDS < SHORTEST_SECONDS:
        raise AudioError(f"too short to judge: under {SHORTEST_SECONDS} s")
    hops = values[: columns * HOPS_PER_COLUMN * BINS].reshape(columns, HOPS_PER_COLUMN, BINS)
    return pack(hops.mean(1, dtype=np.float32))
