"""Align a query with tracks, and compare what songs on one chord loop do not share."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from model.arrays import Floats
from model.signals.base import Evidence
from model.signals.music.alignment import Aligner, Hypothesis
from model.signals.music.envelope import spectral_envelope
from model.signals.music.fine_structure import on_same_recording
from model.signals.music.frames import Frames
from model.signals.music.path import Path
from model.signals.music.settings import AlignmentSettings, MatchSettings
from model.signals.music.stored_cqt import Packed
from model.signals.passage import Alignment
from model.units import FRAME_SECONDS

USUAL_SECONDS = 30  # the evidence `length` counts doublings from here
PICTURE_CELLS = 2000

# A track that has been deleted meanwhile is left out.
ReadCqts = Callable[[Collection[int]], Mapping[int, Packed]]


@dataclass(frozen=True)
class Aligned:
    """How one track aligns with the query."""

    frames: Frames
    similarity: float  # of the embeddings
    hypothesis: Hypothesis
    fit: float  # the alignment's total, as a multiple of what chance gives
    path: Path | None = None  # these are known only for a track that was looked at closely
    envelope: float = 0.0  # in standard deviations of chance, roughly
    melody: float = 0.0  # a correlation
    same_recording: bool = False

    @property
    def semitones(self) -> int:
        return min(self.hypothesis.key, 12 - self.hypothesis.key)


@dataclass(frozen=True, kw_only=True)
class MusicEvidence(Evidence):
    """Later signals may start from the key, the pace and the path."""

    aligned: Aligned
    query: Frames


@dataclass(frozen=True)
class Examiner:
    """For one query."""

    cqt: Packed
    frames: Frames
    settings: MatchSettings
    alignment: AlignmentSettings

    def align(self, track: Frames, similarity: float) -> Aligned:
        hypothesis = self._aligner.best(track.levels)
        fit = hypothesis.total / self._chance(self.frames, track)
        return Aligned(track, similarity, hypothesis, fit)

    def evidence(
        self, tracks: Mapping[int, Aligned], urged: set[int], read: ReadCqts
    ) -> dict[int, Evidence]:
        """Look closer at the tracks that have a chance, and at the `urged`."""
        settings = self.settings
        count = min(max(len(tracks) // 4, settings.fewest_leaders), settings.most_leaders)
        closer = urged.union(sorted(tracks, key=lambda track: self._lead(tracks[track]))[-count:])
        cqts = read(closer.union(t for t, aligned in tracks.items() if self._is_promising(aligned)))
        return {
            track: self._evidence(track, self._closely(aligned, cqts.get(track)), read)
            for track, aligned in tracks.items()
        }

    def similarity(self, aligned: Aligned) -> Floats:
        """How alike every two frames are, in the matching key: (query frames, track frames).

        A side with more than `PICTURE_CELLS` frames has the highest of several in each cell.
        """
        key, levels = aligned.hypothesis.key, aligned.frames.levels
        height, width = (math.ceil(len(side) / PICTURE_CELLS) for side in (self.frames, levels))
        stripes = []
        for first in range(0, len(self.frames), 128 * height):
            frames = slice(first, first + 128 * height)
            cells = np.multiply(*self._aligner.similarity(key, levels, frames), dtype=np.float32)
            cells = np.maximum.reduceat(cells, range(0, len(cells), height))
            stripes.append(np.maximum.reduceat(cells, range(0, len(levels), width), axis=1))
        return np.concatenate(stripes)

    @cached_property
    def _aligner(self) -> Aligner:
        return Aligner(self.frames.levels, self.alignment)

    @cached_property
    def _envelope(self) -> Floats:
        return spectral_envelope(self.cqt, self.settings)

    def _chance(self, query: Frames, track: Frames) -> float:
        settings = self.settings
        shorter, longer = sorted((len(query), len(track)))
        backgrounds = math.prod(
            max(side.background, settings.least_background * len(side) ** 0.5)
            for side in (query, track)
        )
        return (
            settings.chance
            * shorter**settings.shorter_exponent
            * longer**settings.longer_exponent
            * backgrounds**settings.background_exponent
        )

    def _length(self, aligned: Aligned) -> float:
        frames = min(len(self.frames), len(aligned.frames))
        return math.log2(frames * FRAME_SECONDS / USUAL_SECONDS)

    def _lead(self, aligned: Aligned) -> float:
        settings = self.settings
        costs = settings.lead_key_cost * aligned.semitones
        costs += settings.lead_length_cost * self._length(aligned)
        similarity = settings.lead_similarity_weight * max(aligned.similarity, 0)
        return max(aligned.fit - costs, 0) + similarity

    def _is_promising(self, aligned: Aligned) -> bool:
        if aligned.semitones:
            return aligned.fit >= self.settings.least_fit_to_examine
        return aligned.fit >= self.settings.least_fit_in_key

    def _closely(self, aligned: Aligned, cqt: Packed | None) -> Aligned:
        if cqt is None:
            return aligned
        settings, track = self.settings, aligned.frames
        envelope = spectral_envelope(cqt, settings)
        path = self._aligner.trace(track.levels, aligned.hypothesis, partial(self._hints, envelope))
        agreements = np.vecdot(self._envelope[path.query_frames], envelope[path.track_frames])
        agreements = agreements.clip(-settings.most_envelope, settings.most_envelope)
        ours = self.frames.melody_at(path.query_frames, path.key).ravel()
        theirs = track.melody_at(path.track_frames, 0).ravel()
        exact = None
        if not aligned.semitones and aligned.fit >= settings.least_fit_for_fine_structure:
            exact = on_same_recording(self.cqt, cqt, path, settings)
        return replace(
            aligned,
            path=exact or path,
            envelope=float(agreements.sum() / len(agreements) ** 0.5),
            melody=float(ours @ theirs / np.sqrt((ours @ ours) * (theirs @ theirs) + 1)),
            same_recording=exact is not None,
        )

    def _hints(self, track_envelope: Floats, query_frames: slice) -> Floats:
        vowels = self._envelope[query_frames] @ track_envelope.T
        vowels.clip(-self.settings.most_envelope, self.settings.most_envelope, out=vowels)
        vowels *= self.settings.envelope_in_trace
        return vowels

    def _evidence(self, track: int, aligned: Aligned, read: ReadCqts) -> MusicEvidence:
        melody = min(max(aligned.melody, 0), aligned.fit)
        most_envelope = self.settings.most_envelope_per_fit * (aligned.fit + melody)
        values = {
            "fit": aligned.fit,
            "melody": melody,
            "envelope": min(aligned.envelope, most_envelope),
            "key_distance": aligned.semitones,  # most covers stay near the original's key
            "length": self._length(aligned),  # long songs have more to share by chance
            "similarity": max(aligned.similarity, 0),
        }
        return MusicEvidence(
            values,
            same_recording=aligned.same_recording,
            passages=partial(self._passages, track, aligned, read),
            aligned=aligned,
            query=self.frames,
        )

    def _passages(self, track: int, aligned: Aligned, read: ReadCqts) -> list[Alignment]:
        """The same whether or not the track was among the leaders."""
        if not aligned.path:
            aligned = self._closely(aligned, read([track]).get(track))
        path = aligned.path or self._aligner.trace(aligned.frames.levels, aligned.hypothesis)
        best = (path if aligned.same_recording else path.strongest()).alignment()
        if aligned.fit < self.settings.least_fit_to_examine:
            return [best]
        return [best, *self._around(best, aligned.frames, 0, len(self.frames))]

    def _around(
        self, known: Alignment, track: Frames, first: int, last: int
    ) -> Iterator[Alignment]:
        """Further passages between these query frames, each in a key and tempo of its own."""
        before = first, int(known.query_start_seconds / FRAME_SECONDS)
        after = math.ceil(known.query_end_seconds / FRAME_SECONDS), last
        for start, end in (before, after):
            if not self.settings.least_passage_frames <= end - start < last - first:
                continue
            if found := self._passage_of(self.frames.part(start, end), track):
                yield (found := found.later(start * FRAME_SECONDS))
                yield from self._around(found, track, start, end)

    def _passage_of(self, part: Frames, track: Frames) -> Alignment | None:
        aligner = Aligner(part.levels, self.alignment)
        hypothesis = aligner.best(track.levels)
        if hypothesis.total < self.settings.least_passage_fit * self._chance(part, track):
            return None
        return aligner.trace(track.levels, hypothesis).strongest().alignment()
