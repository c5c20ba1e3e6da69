"""Find the versions that are played, window by window, with all of a model's signals."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from indexer.scans.timeline.plays import Play, Span, length, windows
from indexer.scans.timeline.sound import Sound
from indexer.scans.timeline.versions import agreeing_span, settle_versions
from indexer.search.queries import Candidate, candidates_of
from indexer.search.source import CatalogueSource
from model.features import Features
from model.matching.gaps import uncovered
from model.matching.matcher import Finding
from model.matching.timeline import TimelineSettings
from model.recogniser import Recogniser
from model.signals.music.evidence import MusicEvidence
from model.signals.peaks.signal import Peaks
from model.units import FRAME_SECONDS


@dataclass(frozen=True)
class VersionSearch:
    recogniser: Recogniser
    features: Features  # encoded
    source: CatalogueSource
    sound: Sound
    seconds: float
    reached: Callable[[float], None]

    @property
    def settings(self) -> TimelineSettings:
        return self.recogniser.calibration.timeline

    def plays(self, taken: Sequence[Span]) -> tuple[list[Play], list[Play]]:
        """The plays in the time that is not taken; and the doubtful ones in what they leave."""
        spans = {
            window
            for gap in uncovered(taken, self.seconds)
            for seconds in self.settings.window_seconds
            if length(gap) > seconds
            for window in windows(gap, seconds, seconds / 2)
        }
        found: list[Play] = []
        for span in sorted(spans):
            found += self._between(*span, self.settings.window_rerank)
            self.reached(span[0])
        # First what the matches leave, or a play could be drawn out over a short piece beside it.
        gaps = self._gaps(taken, _matches(found))
        found += self._in_gaps(gaps)
        plays = settle_versions(_matches(found), taken, self.sound, self.seconds)
        found += self._in_gaps(self._gaps(taken, plays) - gaps)
        plays = settle_versions(_matches(found), taken, self.sound, self.seconds)
        doubtful = [play for play in found if not play.verdict.is_match]
        taken = [*taken, *(play.span for play in plays)]
        return plays, settle_versions(doubtful, taken, self.sound, self.seconds)

    def _gaps(self, taken: Sequence[Span], plays: Sequence[Play]) -> set[Span]:
        """Each stretch of unknown music between plays and breaks."""
        gaps = uncovered([*taken, *(play.span for play in plays), *self.sound.breaks], self.seconds)
        return {gap for gap in gaps if length(gap) <= self.settings.longest_gap_seconds}

    def _in_gaps(self, gaps: Collection[Span]) -> Iterator[Play]:
        for gap in sorted(gaps):
            yield from self._between(*gap, self.settings.gap_rerank)
            self.reached(self.seconds)

    def _between(self, start: float, end: float, rerank: int) -> Iterator[Play]:
        settings = self.settings
        least_music = min(settings.least_music_seconds, self.seconds / 2)
        if self.sound.music_seconds((start, end)) < least_music:
            return
        start, end = (round(seconds / FRAME_SECONDS) * FRAME_SECONDS for seconds in (start, end))
        window = self.recogniser.completed(self.recogniser.cut(self.features, start, end))
        matcher = self.recogniser.matcher(window, self.source)
        for signal, query in matcher.queries.items():
            if isinstance(signal, Peaks):
                query.heard = {}  # its index has been asked already
        least = min(settings.doubtful_confidence, self.recogniser.calibration.match_confidence)
        best = matcher.run(settings.candidates_per_window, rerank, False, least).findings
        findings = {finding.track: finding for finding in best}
        for found in candidates_of(self.source.session, best, end - start):
            if play := _core(found, findings[found.track.id], settings):
                yield replace(play, passages=(play.passages[0].later(start),))


def _matches(found: Sequence[Play]) -> list[Play]:
    return [play for play in found if play.verdict.is_match]


def _core(found: Candidate, finding: Finding, settings: TimelineSettings) -> Play | None:
    """The part of a window's match that is surely the track's."""
    if not found.verdict.alignment:
        return None
    play = Play(found.track, found.verdict, (found.verdict.alignment,))
    music = finding.pair.evidence.get("music")
    path = music.aligned.path if isinstance(music, MusicEvidence) else None
    if not path or found.verdict.relation == "same_recording":
        return play
    return replace(play, passages=(path.alignment(),)).over(*agreeing_span(path, settings))
