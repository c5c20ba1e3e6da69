"""Find every play of a catalogue's recordings, by their peaks alone."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from indexer.scans.timeline.plays import Play, windows
from indexer.scans.timeline.recordings import settle_recordings, without_cut_silence
from indexer.search.queries import candidates_of
from indexer.search.source import CatalogueSource
from model.features import Features
from model.matching.matcher import Matcher
from model.matching.memory import MemorySource
from model.recogniser import Recogniser
from model.signals.base import Pair
from model.signals.music.frames import Frames
from model.signals.music.stored_cqt import CQT
from model.signals.peaks.signal import Peaks

# The search goes through parts of this length, which bounds its memory, and this overlap.
PART_SECONDS, PART_OVERLAP_SECONDS = 600, 20


@dataclass(frozen=True)
class RecordingSearch:
    recogniser: Recogniser
    peaks: Peaks
    features: Features
    source: CatalogueSource

    def plays(self, seconds: float, reached: Callable[[float], None]) -> list[Play]:
        found: list[Play] = []
        for start, end in windows((0, seconds), PART_SECONDS, PART_OVERLAP_SECONDS):
            found += self._between(start, end)
            reached(end)
        settings, cqt = self.recogniser.calibration.timeline, self.features[CQT]
        tracks = (self.source.read(CQT, [play.track.id]).get(play.track.id) for play in found)
        found = [
            without_cut_silence(play, cqt, track, settings) if track else play
            for play, track in zip(found, tracks, strict=True)
        ]
        return settle_recordings(found, self._are_copies, settings)

    def _between(self, start: float, end: float) -> Iterator[Play]:
        part = self.peaks.cut(self.features, start, end)
        matcher = Matcher([self.peaks], self.recogniser.calibration, part, self.source)
        if not (query := matcher.queries.get(self.peaks)):
            return
        heard = self.peaks.recordings(query, self.source)
        pairs = [
            Pair(track, evidence={self.peaks.name: heard[track].evidence()})
            for track in self._with_music(heard)
        ]
        for found in candidates_of(self.source.session, matcher.judge(pairs), end - start):
            for passage in found.verdict.passages:
                yield Play(found.track, found.verdict, (passage.later(start),))

    def _with_music(self, tracks: Collection[int]) -> list[int]:
        """A track of hiss or speech matches nothing, not even a copy of itself."""
        music = self.recogniser.music
        stored, least = self.source.read(music.kinds[1], tracks), music.settings.least_track_level
        return [track for track, data in stored.items() if Frames.unpack(data).strength >= least]

    def _are_copies(self, one: Play, other: Play) -> bool:
        """Whether what the first plays while they overlap is in the second's track too."""
        start, end = max(one.start, other.start), min(one.end, other.end)
        spare = max(end - start - self.recogniser.calibration.timeline.copy_probe_seconds, 0) / 2
        (probe,) = one.over(start + spare, end - spare).passages
        (kind,) = self.peaks.kinds
        stored = self.source.read(kind, [one.track.id, other.track.id])
        if len(stored) < 2:
            return False
        ours, theirs = ({kind: stored[play.track.id]} for play in (one, other))
        query = self.peaks.prepare(
            self.peaks.cut(ours, probe.track_start_seconds, probe.track_end_seconds)
        )
        return bool(query and self.peaks.recordings(query, MemorySource([theirs])))
