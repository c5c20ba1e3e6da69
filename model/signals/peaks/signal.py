"""The peaks signal: a recording keeps its spectral peaks through noise, filters and any speed."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import batched
from typing import Any, Self, get_type_hints

from torch import Tensor

from model.arrays import Ints
from model.features import Extractors, Features
from model.signals.base import Evidence, Pair, Proposal, Signal, Source, kind_of, ranked
from model.signals.passage import Alignment
from model.signals.peaks.constellation import Constellation, PeakPicker, cut_peaks
from model.signals.peaks.extraction import Reader, SpectrogramExtractor
from model.signals.peaks.following import Follower, Stretch
from model.signals.peaks.landmarks import track_entries
from model.signals.peaks.overlay import Overlay
from model.signals.peaks.passages import find_passages
from model.signals.peaks.proof import margin, measure
from model.signals.peaks.relief import ReliefPacker, cut_relief, relief_of_peaks, unpack_relief
from model.signals.peaks.settings import PeakSettings, Standardising
from model.signals.peaks.spectrogram import FRAMES_PER_SECOND
from model.signals.peaks.voting import Seed, find_seeds

MOST_PROPOSALS = 100
TRACKS_PER_READ = 100


@dataclass(frozen=True)
class Recording:
    """A track that is heard in the query."""

    margin: float  # of the proof; at least 1
    passages: list[Alignment]  # the longest first

    @property
    def certainty(self) -> float:
        seconds = sum(p.query_end_seconds - p.query_start_seconds for p in self.passages)
        return math.log(self.margin) + math.log1p(seconds)

    def evidence(self) -> Evidence:
        return Evidence(
            presence=0, same_recording=True, certainty=self.certainty, passages=self.passages.copy
        )


@dataclass
class PeakQuery:
    peaks: Constellation
    packed_relief: bytes | None
    standardising: Standardising
    heard: dict[int, Recording] | None = None  # once the index has been asked

    @property
    def is_sparse(self) -> bool:
        """A stored track has no relief but what can be drawn from its peaks."""
        return self.packed_relief is None

    @cached_property
    def relief(self) -> Ints:
        if self.packed_relief is None:
            return relief_of_peaks(self.peaks, self.standardising)
        return unpack_relief(self.packed_relief, self.standardising)


class Peaks(Signal[PeakQuery]):
    name = "peaks"
    Settings = PeakSettings
    index = "hashes"
    settings: PeakSettings

    @classmethod
    def restore(cls, config: dict[str, Any], tensors: dict[str, Tensor]) -> Self:
        parts = get_type_hints(PeakSettings)
        return cls(PeakSettings(**{name: parts[name](**own) for name, own in config.items()}))

    @cached_property
    def kinds(self) -> tuple[str]:
        return (kind_of("peaks-1", asdict(self.settings.picking), asdict(self.settings.hashing)),)

    @cached_property
    def query_kinds(self) -> tuple[str, str]:
        """Denser peaks, and the relief."""
        picking, count = asdict(self.settings.picking), self.settings.search.peaks_per_block
        return kind_of("peaks-dense-1", picking, count), kind_of("peaks-relief-1", picking)

    def extractors(self, query: bool) -> Extractors:
        picking, (dense, relief) = self.settings.picking, self.query_kinds
        readers: dict[str, Callable[[], Reader]] = {self.kinds[0]: partial(PeakPicker, picking)}
        if query:
            denser = replace(picking, peaks_per_block=self.settings.search.peaks_per_block)
            readers = {dense: partial(PeakPicker, denser), relief: ReliefPacker}
        return dict.fromkeys(readers, partial(SpectrogramExtractor, picking, readers))

    def cut(self, features: Mapping[str, bytes], start: float, end: float) -> Features:
        first, last = round(start * FRAMES_PER_SECOND), round(end * FRAMES_PER_SECOND)
        dense, relief = self.query_kinds
        cutters = {self.kinds[0]: cut_peaks, dense: cut_peaks, relief: cut_relief}
        return {k: cut(features[k], first, last) for k, cut in cutters.items() if k in features}

    def entries(self, data: bytes) -> Ints:
        return track_entries(Constellation.unpack(data), self.settings.hashing)

    def prepare(self, features: Mapping[str, bytes]) -> PeakQuery | None:
        dense, relief = self.query_kinds
        if (peaks := features.get(dense, features.get(self.kinds[0]))) is None:
            return None
        return PeakQuery(
            Constellation.unpack(peaks), features.get(relief), self.settings.standardising
        )

    def shortlist_length(self, query: PeakQuery) -> int:
        return MOST_PROPOSALS

    def propose(self, query: PeakQuery, source: Source, count: int) -> dict[int, Proposal]:
        """Only tracks that are proven, since the other signals would examine them all."""
        heard = self.recordings(query, source)
        return ranked({track: found.certainty for track, found in heard.items()}, count)

    def examine(
        self, query: PeakQuery, pairs: Sequence[Pair], source: Source
    ) -> dict[int, Evidence]:
        heard = self.recordings(query, source)
        found = {pair.track: heard[pair.track].evidence() for pair in pairs if pair.track in heard}
        windows = self._second_looks(query, [pair for pair in pairs if pair.track not in heard])
        for track, data in source.read(self.kinds[0], windows).items():
            follower = self._follower(query, data)
            seed = Seed(track, 0, 0, follower.overlay.slide(*windows[track]), windows[track])
            recording = self._recording(query, follower, [seed], source.size)
            found[track] = (
                recording.evidence() if recording else Evidence(presence=0, same_recording=False)
            )
        return found

    def recordings(self, query: PeakQuery, source: Source) -> dict[int, Recording]:
        """The tracks that the index leads to and an overlay proves."""
        if query.heard is None:
            query.heard, seeds = {}, defaultdict(list)
            lookup, settings = partial(source.lookup, self), self.settings
            is_clear = None if query.is_sparse else self._clearness(query, source)
            for seed in find_seeds(
                query.peaks, lookup, settings.hashing, settings.search, is_clear
            ):
                seeds[seed.track].append(seed)
            for tracks in batched(sorted(seeds), TRACKS_PER_READ):
                for track, data in source.read(self.kinds[0], tracks).items():
                    follower = self._follower(query, data)
                    if found := self._recording(query, follower, seeds[track], source.size):
                        query.heard[track] = found
        return query.heard

    def _clearness(self, query: PeakQuery, source: Source) -> Callable[[Seed], bool]:
        """Tells whether nothing but a seed's track is heard in its window."""
        search = self.settings.search

        @lru_cache(1)
        def follower_of(track: int) -> Follower | None:
            data = source.read(self.kinds[0], [track]).get(track)
            return self._follower(query, data) if data else None

        def is_clear(seed: Seed) -> bool:
            if not (follower := follower_of(seed.track)):
                return False
            strong = query.peaks[query.peaks.between(*seed.window)].strongest(search.clear_peaks)
            return follower.share_heard(seed, strong) >= search.clear_share

        return is_clear

    def _second_looks(self, query: PeakQuery, pairs: Sequence[Pair]) -> dict[int, tuple[int, int]]:
        """Tracks that the index may have missed, each with the query's frames to slide along it."""
        search, frame_count = self.settings.search, query.peaks.frame_count
        windows = {}
        if frame_count <= search.clip_windows * search.window_frames:
            fits = {
                p.track: e.values.get("fit", 0)
                for p in pairs
                for e in p.evidence.values()
                if "fit" in e.values
            }
            windows = dict.fromkeys(ranked(fits, search.second_looks), (0, frame_count))
        for pair in pairs:
            claims = [e for e in pair.evidence.values() if e.same_recording]
            if claims and pair.track not in windows:
                claimed = claims[0].passages()[0]
                middle = (claimed.query_start_seconds + claimed.query_end_seconds) / 2
                first = max(round(middle * FRAMES_PER_SECOND) - search.window_frames // 2, 0)
                windows[pair.track] = first, min(first + search.window_frames, frame_count)
        return windows

    def _follower(self, query: PeakQuery, data: bytes) -> Follower:
        following = self.settings.following
        if query.is_sparse:
            least_score = following.least_score * self.settings.proof.sparse_factor
            following = replace(following, least_score=least_score)
        overlay = Overlay(query.relief, Constellation.unpack(data), following.weight_slope)
        return Follower(overlay, following)

    def _recording(
        self, query: PeakQuery, follower: Follower, seeds: Sequence[Seed], track_count: int
    ) -> Recording | None:
        proof, overlay = self.settings.proof, follower.overlay
        windows = overlay.frame_count / self.settings.search.window_frames
        chances = max(windows, 1) * max(track_count / proof.usual_tracks, 1)

        def prove(stretch: Stretch) -> float:
            if stretch.last - stretch.first < proof.least_frames:
                return 0
            return margin(measure(overlay, stretch, proof), proof, chances, query.is_sparse)

        if not (passages := find_passages(follower, seeds, prove)):
            return None
        alignments = [passage.alignment(overlay.peaks.frame_count) for passage in passages]
        return Recording(float(max(passage.margin for passage in passages)), alignments)
