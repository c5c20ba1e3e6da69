"""The music signal: versions share their harmony and melody, in any key and tempo."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from model.arrays import Floats, Ints, unit_rows
from model.features import Extractors, Features
from model.networks.frames import FrameEncoder
from model.networks.segments import SegmentEmbedder
from model.networks.vinet import VINet
from model.signals.base import Evidence, Pair, Proposal, Signal, Source, kind_of, settings_from
from model.signals.music.analysis import GAP_COLUMNS, Analyser, Embedder
from model.signals.music.content import contents
from model.signals.music.cqt import CqtExtractor
from model.signals.music.evidence import Examiner
from model.signals.music.frames import LAYOUT, Frames
from model.signals.music.settings import AlignmentSettings, FrameSettings, MatchSettings
from model.signals.music.shortlist import Shortlist
from model.signals.music.stored_cqt import COLUMN, CQT, Packed, unpack
from model.units import COLUMNS_PER_FRAME, FRAME_SECONDS

ARCHITECTURES: dict[str, type[Embedder]] = {"segments": SegmentEmbedder, "vinet": VINet}
ACTIVATIONS = "music-activations"  # the frame encoder's output, which is not stored
COLUMNS_PER_PASS = 4096  # of a long recording
# Neighbouring segments overlap by four fifths. A compressed index keeps the mean of each few.
SEGMENTS_PER_CODE = 3


@dataclass(frozen=True)
class MusicQuery:
    shortlist: Shortlist
    examiner: Examiner


class Music(Signal[MusicQuery]):
    name = "music"
    Settings = MatchSettings
    ranking_only = ("similarity",)  # so that the verdict holds for any embedder
    # Among sung covers the envelope makes the melody seem needless, but versions without words
    # and songs on one chord loop depend on it.
    tied = ("fit", "melody")
    settings: MatchSettings

    def __init__(self, analyser: Analyser, settings: MatchSettings | None = None) -> None:
        super().__init__(settings)
        self.analyser, self.dimensions = analyser, analyser.embedder.dimensions

    @property
    def architecture(self) -> str:
        return next(n for n, kind in ARCHITECTURES.items() if type(self.analyser.embedder) is kind)

    def with_embedder(self, embedder: Embedder) -> Self:
        """Hubs, and the use of the similarity, hold only for an embedder of the same lineage."""
        old, settings, hubs = self.analyser, self.settings, self.analyser.hubs
        if isinstance(embedder, VINet):
            hubs = hubs.new_zeros(0, embedder.dimensions)
            settings = replace(settings, lead_similarity_weight=0.0)
        parts = old.encoder, embedder.to(old.device), old.background, hubs
        return type(self)(Analyser(*parts, old.settings, old.alignment), settings)

    def config(self) -> dict[str, Any]:
        return {
            "encoder": self.analyser.encoder.settings,
            "architecture": self.architecture,
            "embedder": self.analyser.embedder.settings,
            "frames": asdict(self.analyser.settings),
            "alignment": asdict(self.analyser.alignment),
            "matching": asdict(self.settings),
        }

    @classmethod
    def restore(cls, config: dict[str, Any], tensors: dict[str, Tensor]) -> Self:
        analyser = Analyser(
            FrameEncoder(**config["encoder"]),
            ARCHITECTURES[config["architecture"]](**config["embedder"]),
            tensors["analyser.background"],
            tensors["analyser.hubs"],
            settings_from(FrameSettings, config["frames"]),
            settings_from(AlignmentSettings, config["alignment"]),
        )
        signal = cls(analyser, settings_from(MatchSettings, config["matching"]))
        signal.load_state_dict(tensors)
        return signal

    @cached_property
    def kinds(self) -> tuple[str, str, str]:
        analyser, config = self.analyser, self.config()
        shared = analyser.encoder, config["encoder"], config["frames"]
        return (
            CQT,
            kind_of(LAYOUT, *shared, analyser.background, config["alignment"]),
            kind_of(
                "music-vectors-1", *shared, analyser.embedder, config["embedder"], analyser.hubs
            ),
        )

    def extractors(self, query: bool) -> Extractors:
        return {CQT: CqtExtractor}

    def needs_audio(self, stored: Collection[str]) -> bool:
        return CQT not in stored

    def encode(self, batch: Sequence[Features]) -> None:
        done = set(self.kinds)
        wanting = [f for f in batch if CQT in f and ACTIVATIONS not in f and not f.keys() >= done]
        if short := [f for f in wanting if len(f[CQT]) <= COLUMNS_PER_PASS * COLUMN.itemsize]:
            outputs = self.analyser.activations([unpack(features[CQT]) for features in short])
            for features, activations in zip(short, outputs, strict=True):
                features[ACTIVATIONS] = activations.tobytes()
        for features in wanting:
            if ACTIVATIONS not in features:
                features[ACTIVATIONS] = self._long_activations(features[CQT])

    def describe(self, batch: Sequence[Features]) -> None:
        _, frames_kind, vectors_kind = self.kinds
        unembedded, inputs = [], []
        for features in (f for f in batch if ACTIVATIONS in f):
            activations = self._activations(features.pop(ACTIVATIONS))
            harmony = self.analyser.harmony(activations)
            if frames_kind not in features:
                features[frames_kind] = self.analyser.frames(harmony, activations[..., -1]).pack()
            if vectors_kind not in features:
                unembedded.append(features)
                inputs.append(unpack(features[CQT]) if self.architecture == "vinet" else harmony)
        if inputs:
            for features, vectors in zip(unembedded, self.analyser.embeddings(inputs), strict=True):
                features[vectors_kind] = vectors.astype("<f2").tobytes()

    def cut(self, features: Mapping[str, bytes], start: float, end: float) -> Features:
        """Both ends move to the nearest edge of a frame."""
        first, last = round(start / FRAME_SECONDS), round(end / FRAME_SECONDS)
        frame_bytes = {
            CQT: COLUMNS_PER_FRAME * COLUMN.itemsize,
            ACTIVATIONS: 4 * 12 * (self.analyser.encoder.depth + 1),
        }
        return {
            kind: features[kind][first * size : last * size]
            for kind, size in frame_bytes.items()
            if kind in features
        }

    def entries(self, data: bytes) -> Floats:
        halves = torch.frombuffer(bytearray(data), dtype=torch.float16)  # numpy widens far slower
        return halves.float().numpy().reshape(-1, self.dimensions)

    def thinned(self, vectors: Floats) -> Floats:
        if len(vectors) <= SEGMENTS_PER_CODE:
            return vectors
        count = -(-len(vectors) // SEGMENTS_PER_CODE)
        places = np.minimum(np.arange(count * SEGMENTS_PER_CODE), len(vectors) - 1)
        runs = vectors[places].reshape(count, SEGMENTS_PER_CODE, -1)
        weights = np.sqrt(np.einsum("ijk,ijk->ij", runs, runs)).mean(1, keepdims=True)
        return unit_rows(runs.sum(1)) * weights

    def prepare(self, features: Mapping[str, bytes]) -> MusicQuery:
        cqt, frames, vectors = (features[kind] for kind in self.kinds)
        return MusicQuery(
            Shortlist(self.entries(vectors), self.settings),
            Examiner(
                np.frombuffer(cqt, COLUMN),
                Frames.unpack(frames),
                self.settings,
                self.analyser.alignment,
            ),
        )

    def shortlist_length(self, query: MusicQuery) -> int:
        settings = self.settings
        length = settings.shortlist_frames // len(query.examiner.frames)
        return min(max(length, settings.shortest_shortlist), settings.longest_shortlist)

    def propose(self, query: MusicQuery, source: Source, count: int) -> dict[int, Proposal]:
        nearest, read = partial(source.nearest, self), partial(self._embeddings, source)
        return query.shortlist.propose(nearest, read, count, source.size)

    def examine(
        self, query: MusicQuery, pairs: Sequence[Pair], source: Source
    ) -> dict[int, Evidence]:
        tracks, similarity = [pair.track for pair in pairs], query.shortlist.similarity
        query.shortlist.score(self._embeddings(source, [t for t in tracks if t not in similarity]))
        aligned = {
            track: query.examiner.align(Frames.unpack(frames), similarity.get(track, 0))
            for track, frames in sorted(source.read(self.kinds[1], tracks).items())
        }
        urged = {
            pair.track
            for pair in pairs
            for name, proposal in pair.proposals.items()
            if name != self.name and proposal.rank < self.settings.fewest_leaders
        }
        evidence = query.examiner.evidence(aligned, urged, partial(_read_cqts, source))
        least = self.settings.least_track_level
        return {
            track: found
            if aligned[track].frames.strength >= least
            else replace(found, can_match=False)
            for track, found in evidence.items()
        }

    def contents(self, features: Mapping[str, bytes]) -> Ints:
        """Whether each frame of an encoded recording is music, speech or silence."""
        return contents(np.frombuffer(features[CQT], COLUMN), self.strengths(features))

    def strengths(self, features: Mapping[str, bytes]) -> Floats:
        """How much music the encoder hears in each frame of an encoded recording."""
        return np.linalg.norm(self._activations(features[ACTIVATIONS])[..., :-1], axis=(1, 2))

    def _embeddings(self, source: Source, tracks: Collection[int]) -> dict[int, Floats]:
        if not (stored := source.read(self.kinds[2], tracks)):
            return {}
        vectors = self.entries(b"".join(stored.values()))
        edges = accumulate(
            (len(data) // 2 // self.dimensions for data in stored.values()), initial=0
        )
        return {t: vectors[a:b] for t, (a, b) in zip(stored, pairwise(edges), strict=True)}

    def _activations(self, data: bytes) -> Floats:
        return np.frombuffer(data, np.float32).reshape(-1, 12, self.analyser.encoder.depth + 1)

    def _long_activations(self, cqt: bytes) -> bytes:
        """Stretch by stretch, each with enough of its neighbours to be exact."""
        columns, parts = np.frombuffer(cqt, COLUMN), []
        for first in range(0, len(columns), COLUMNS_PER_PASS):
            lead = min(first, GAP_COLUMNS)
            stretch = unpack(columns[first - lead : first + COLUMNS_PER_PASS + GAP_COLUMNS])
            (frames,) = self.analyser.activations([stretch])
            own = frames[lead // COLUMNS_PER_FRAME :][: COLUMNS_PER_PASS // COLUMNS_PER_FRAME]
            parts.append(own.tobytes())
        return b"".join(parts)


def _read_cqts(source: Source, tracks: Collection[int]) -> dict[int, Packed]:
    return {
        track: np.frombuffer(data, COLUMN)
        for track, data in source.read(CQT, tracks).items()
        if data and not len(data) % COLUMN.itemsize
    }
