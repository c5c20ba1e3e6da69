"""Ask with labelled tracks and excerpts of them, and keep all the evidence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from model.arrays import Ints
from model.features import Features
from model.matching.calibration import Calibration
from model.matching.memory import MemorySource
from model.matching.verdict import judge
from model.recogniser import Recogniser
from model.signals.base import Evidence, Pair
from model.signals.music.stored_cqt import column_count
from model.units import COLUMN_SECONDS

EXCERPT_SECONDS = (30, 20, 10)
EXCERPT_PLACES = (0.25, 0.55)  # shares of the track at which the excerpts start


class Outcome(NamedTuple):
    precision: float  # average precision; a version that was not examined adds nothing
    shortlisted: float  # the share of the query's versions
    accepted: float
    false_confidence: float  # the highest, when its versions are taken out of the catalogue
    is_mistaken: bool  # whether anything matches then


@dataclass(frozen=True)
class Trial:
    """One query. It is never compared with the track that it was cut from."""

    work: int
    seconds: int | None  # of an excerpt
    pairs: list[Pair]
    is_version: Ints  # for each pair
    versions: int  # in the whole catalogue
    size: int

    def outcome(self, calibration: Calibration) -> Outcome:
        verdicts = judge(calibration, self.pairs, self.size, {})
        order = np.lexsort((self.is_version, -np.array([verdict.score for verdict in verdicts])))
        ranks = 1 + np.flatnonzero(self.is_version[order])
        others = [pair for pair, true in zip(self.pairs, self.is_version, strict=True) if not true]
        absent = judge(calibration, others, self.size, {})
        return Outcome(
            float((np.arange(1, len(ranks) + 1) / ranks).sum() / self.versions),
            len(ranks) / self.versions,
            sum(verdicts[n].is_match for n in np.flatnonzero(self.is_version)) / self.versions,
            max((verdict.confidence or 0 for verdict in absent), default=0),
            any(verdict.is_match for verdict in absent),
        )


@dataclass(frozen=True)
class Questioner:
    recogniser: Recogniser
    source: MemorySource  # of completed tracks, without their works
    works: Ints

    def trials(self, track: int) -> Iterator[Trial]:
        """With the whole track, and with each excerpt that fits in it."""
        yield self.ask(track)
        length = column_count(self.source.tracks[track]) * COLUMN_SECONDS
        for seconds in EXCERPT_SECONDS:
            for start in (place * length for place in EXCERPT_PLACES):
                if start + seconds <= length:
                    yield self.ask(track, start, seconds)

    def ask(self, track: int, start: float = 0, seconds: int | None = None) -> Trial:
        features = self.source.tracks[track]
        if seconds:
            features = self._excerpt(features, start, start + seconds)
        source = replace(self.source, left_out=track)
        matcher = self.recogniser.matcher(features, source)
        pairs = list(map(_numbers_only, matcher.examine(matcher.propose(0, None)[0])))
        is_version = self.works == self.works[track]
        found = is_version[[pair.track for pair in pairs]]
        return Trial(self.works[track], seconds, pairs, found, is_version.sum() - 1, source.size)

    def _excerpt(self, features: Mapping[str, bytes], start: float, end: float) -> Features:
        """Cut before any network where that is possible, so that none hears beyond the edges."""
        kinds: list[str] = []
        for signal in self.recogniser.signals:
            extracted = list(signal.extractors(query=False))
            kinds += extracted if all(kind in features for kind in extracted) else signal.kinds
        own = {kind: features[kind] for kind in kinds if kind in features}
        return self.recogniser.completed(self.recogniser.cut(own, start, end))


@dataclass(frozen=True)
class Figures:
    query_seconds: int | None  # None for whole tracks
    queries: int
    map: float
    shortlisted: float  # shares of the versions
    accepted: float
    false_matches: int  # queries that matched when their work was absent


def figures(trials: Sequence[Trial], outcomes: Sequence[Outcome]) -> list[Figures]:
    """A row for each length of query."""
    rows = []
    for seconds in dict.fromkeys(trial.seconds for trial in trials):
        own = np.array([o for t, o in zip(trials, outcomes, strict=True) if t.seconds == seconds])
        precision, shortlisted, accepted = own[:, :3].mean(0).tolist()
        mistaken = int(own[:, -1].sum())
        rows.append(Figures(seconds, len(own), precision, shortlisted, accepted, mistaken))
    return rows


def _numbers_only(pair: Pair) -> Pair:
    """Evidence holds on to both sides' features."""
    evidence = {
        name: Evidence(e.values, e.presence, e.same_recording, e.certainty, e.can_match)
        for name, e in pair.evidence.items()
    }
    return replace(pair, evidence=evidence)
