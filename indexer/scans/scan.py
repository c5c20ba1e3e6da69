"""Turn a concert, a medley or a broadcast into a timeline of the works that are played."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
from sqlalchemy.orm import Session

from indexer.catalogue import Catalogue
from indexer.scans.results import Timeline
from indexer.scans.timeline.plays import Play, Span, length, windows
from indexer.scans.timeline.recordings import settle_recordings
from indexer.scans.timeline.sound import Sound
from indexer.scans.timeline.versions import agreeing_span, settle_versions
from indexer.search.queries import Candidate, candidates_of
from indexer.search.source import CatalogueSource
from model.features import Features
from model.matching.gaps import gaps_between, uncovered
from model.matching.matcher import Finding, Matcher
from model.matching.memory import MemorySource
from model.runtime.progress import Progress, Report, quietly
from model.signals.base import Pair
from model.signals.music.evidence import MusicEvidence
from model.signals.music.frames import Frames
from model.signals.music.stored_cqt import COLUMN, CQT, column_count
from model.signals.peaks.signal import Peaks
from model.units import COLUMN_SECONDS, FRAME_SECONDS

# Recordings are looked for in parts of this length, which bounds the memory, and this overlap.
PART_SECONDS, PART_OVERLAP_SECONDS = 600, 20
COPY_PROBE_SECONDS = 15
# Short windows find the pieces of a medley, and long ones a distant cover. They overlap by half.
WINDOW_SECONDS = (45, 150)
# What is left between the matches is often one whole song, which is the strongest query.
LEAST_MUSIC_SECONDS, LONGEST_GAP_SECONDS, GAP_ROUNDS = 10, 600, 2
WINDOW_RERANK, GAP_RERANK = 20, 100
CANDIDATES_PER_WINDOW = 2
DOUBTFUL_CONFIDENCE = 0.3


def scan(catalogue: Catalogue, features: Features, report: Report = quietly) -> Timeline:
    """`features` are a query's, as extracted. A track may be matched more than once."""
    with catalogue.database.reading() as session:
        scanner = _Scanner(catalogue, session, features, report)
        recordings = scanner.recordings()
        versions, doubtful = scanner.versions([play.span for play in recordings])
    plays, seconds = sorted(recordings + versions, key=lambda play: play.span), scanner.seconds
    return Timeline(
        scanner.model.name,
        seconds,
        [play.candidate(seconds) for play in plays],
        gaps_between([play.span for play in plays], seconds, scanner.sound.contents),
        [play.candidate(seconds) for play in doubtful],
    )


class _Scanner:
    def __init__(
        self, catalogue: Catalogue, session: Session, features: Features, report: Report
    ) -> None:
        self.session, self.features, self.report = session, dict(features), report
        self.model = catalogue.models.active()
        self.recogniser = self.model.recogniser
        self.peaks = next((s for s in self.recogniser.signals if isinstance(s, Peaks)), None)
        self.source = CatalogueSource(session, catalogue.indexes)
        self.seconds = column_count(features) * COLUMN_SECONDS
        self.recogniser.encode([self.features])
        contents = self.recogniser.music.contents(self.features)
        self.sound = Sound(np.frombuffer(features[CQT], COLUMN), contents)

    def recordings(self) -> list[Play]:
        found: list[Play] = []
        for start, end in windows((0, self.seconds), PART_SECONDS, PART_OVERLAP_SECONDS):
            found += self._recordings_between(start, end)
            self._report(end / 2)
        return settle_recordings(found, self._are_copies)

    def versions(self, taken: Sequence[Span]) -> tuple[list[Play], list[Play]]:
        """The plays in the time that is not taken; and the doubtful ones in what they leave."""
        free = uncovered(taken, self.seconds)
        spans = {
            w
            for gap in free
            for s in WINDOW_SECONDS
            if length(gap) > s
            for w in windows(gap, s, s / 2)
        }
        found: list[Play] = []
        for span in sorted(spans):
            found += self._versions_between(*span, WINDOW_RERANK)
            self._report((self.seconds + span[0]) / 2)
        searched: set[Span] = set()
        for round_ in range(GAP_ROUNDS + 1):
            plays = settle_versions([p for p in found if p.verdict.is_match], taken, self.sound)
            played = [*taken, *(play.span for play in plays)]
            gaps = set(self._gaps(played)) - searched if round_ < GAP_ROUNDS else set()
            for gap in sorted(gaps):
                found += self._versions_between(*gap, GAP_RERANK)
            searched |= gaps
        self._report(self.seconds)
        doubtful = [play for play in found if not play.verdict.is_match]
        return plays, settle_versions(doubtful, played, self.sound)

    def _gaps(self, played: Sequence[Span]) -> Iterator[Span]:
        """Each stretch of unknown music between plays and breaks."""
        for gap in uncovered([*played, *self.sound.breaks], self.seconds):
            if length(gap) <= LONGEST_GAP_SECONDS:
                yield gap

    def _report(self, seconds: float) -> None:
        self.report(Progress("scanning", round(seconds), round(self.seconds)))

    def _recordings_between(self, start: float, end: float) -> Iterator[Play]:
        if not self.peaks:
            return
        part = self.peaks.cut(self.features, start, end)
        matcher = Matcher([self.peaks], self.recogniser.calibration, part, self.source)
        for query in matcher.queries.values():
            heard = self.peaks.recordings(query, self.source)
            pairs = [
                Pair(track, evidence={self.peaks.name: heard[track].evidence()})
                for track in self._with_music(heard)
            ]
            for found in candidates_of(self.session, matcher.judge(pairs), end - start):
                for passage in found.verdict.passages:
                    yield Play(found.track, found.verdict, (passage.later(start),))

    def _with_music(self, tracks: Collection[int]) -> list[int]:
        """A track of hiss or speech matches nothing, not even a copy of itself."""
        music = self.recogniser.music
        stored, least = self.source.read(music.kinds[1], tracks), music.settings.least_track_level
        return [track for track, data in stored.items() if Frames.unpack(data).level >= least]

    def _are_copies(self, one: Play, other: Play) -> bool:
        assert self.peaks
        start, end = max(one.start, other.start), min(one.end, other.end)
        spare = max(end - start - COPY_PROBE_SECONDS, 0) / 2
        (probe,) = one.over(start + spare, end - spare).passages
        (kind,) = self.peaks.kinds
        stored = self.source.read(kind, [one.track.id, other.track.id])
        if len(stored) < 2:
            return False
        cut = self.peaks.cut(
            {kind: stored[one.track.id]}, probe.track_start_seconds, probe.track_end_seconds
        )
        query = self.peaks.prepare(cut)
        return bool(
            query and self.peaks.recordings(query, MemorySource([{kind: stored[other.track.id]}]))
        )

    def _versions_between(self, start: float, end: float, rerank: int) -> Iterator[Play]:
        if self.sound.music_seconds((start, end)) < min(LEAST_MUSIC_SECONDS, self.seconds / 2):
            return
        start, end = (round(seconds / FRAME_SECONDS) * FRAME_SECONDS for seconds in (start, end))
        window = self.recogniser.completed(self.recogniser.cut(self.features, start, end))
        matcher = self.recogniser.matcher(window, self.source)
        if self.peaks and self.peaks in matcher.queries:
            matcher.queries[self.peaks].heard = {}  # the index has been asked already
        least = min(DOUBTFUL_CONFIDENCE, self.recogniser.calibration.match_confidence)
        findings = {f.track: f for f in matcher.run(CANDIDATES_PER_WINDOW, rerank, False, least)}
        for found in candidates_of(self.session, list(findings.values()), end - start):
            if play := _core(found, findings[found.track.id]):
                yield replace(play, passages=(play.passages[0].later(start),))


def _core(found: Candidate, finding: Finding) -> Play | None:
    """The part of a window's match that is surely the track's."""
    if not found.verdict.alignment:
        return None
    play = Play(found.track, found.verdict, (found.verdict.alignment,))
    music = finding.pair.evidence.get("music")
    path = music.aligned.path if isinstance(music, MusicEvidence) else None
    if not path or found.verdict.relation == "same_recording":
        return play
    return replace(play, passages=(path.alignment(),)).over(*agreeing_span(path))
