"""The words signal: versions share their words, which songs on one chord loop do not."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any, Self

import torch
from torch import Tensor

from model.arrays import Floats
from model.features import Extractors, Features
from model.signals.base import (
    Evidence,
    Pair,
    Proposal,
    Signal,
    Source,
    kind_of,
    ranked,
    settings_from,
)
from model.signals.words.evidence import Examiner
from model.signals.words.frames import COLUMNS_PER_FRAME, FRAME_BYTES, FRAME_SECONDS, LAYOUT, Frames
from model.signals.words.mel import BANDS, MelExtractor
from model.signals.words.network import WordsNetwork
from model.signals.words.phrases import Phraser, votes
from model.signals.words.settings import FrameSettings, WordsSettings

MEL = "words-mel-1"  # the network's input, which is not stored


class Words(Signal[Examiner]):
    name = "words"
    Settings = WordsSettings
    ranking_only = ("uncounted",)
    settings: WordsSettings

    def __init__(
        self, network: WordsNetwork | None = None, settings: WordsSettings | None = None
    ) -> None:
        super().__init__(settings)
        self.network = network or WordsNetwork(FrameSettings())
        self.dimensions = self.network.settings.phrase_dimensions

    def config(self) -> dict[str, Any]:
        return {"frames": asdict(self.network.settings), "matching": asdict(self.settings)}

    @classmethod
    def restore(cls, config: dict[str, Any], tensors: dict[str, Tensor]) -> Self:
        with torch.device("meta"):  # so that no time goes into random weights
            network = WordsNetwork(settings_from(FrameSettings, config["frames"]))
        signal = cls(network, settings_from(WordsSettings, config["matching"]))
        signal.load_state_dict(tensors, assign=True)
        return signal

    @cached_property
    def kinds(self) -> tuple[str]:
        return (kind_of(LAYOUT, self.network, asdict(self.network.settings)),)

    def extractors(self, query: bool) -> Extractors:
        return {MEL: MelExtractor}

    def encode(self, batch: Sequence[Features]) -> None:
        wanting = [f for f in batch if MEL in f and self.kinds[0] not in f]
        encoded = self.network.frames([features[MEL] for features in wanting])
        for features, frames in zip(wanting, encoded, strict=True):
            features[self.kinds[0]] = frames.pack()

    def cut(self, features: Mapping[str, bytes], start: float, end: float) -> Features:
        """Both ends move to the nearest edge of a frame."""
        first, last = round(start / FRAME_SECONDS), round(end / FRAME_SECONDS)
        frame_bytes = {MEL: COLUMNS_PER_FRAME * BANDS, self.kinds[0]: FRAME_BYTES}
        return {
            kind: features[kind][first * size : last * size]
            for kind, size in frame_bytes.items()
            if kind in features
        }

    def entries(self, data: bytes) -> Floats:
        return self._phraser.entries(Frames.unpack(data))

    def prepare(self, features: Mapping[str, bytes]) -> Examiner | None:
        """Without singing, the words take no part."""
        query = Examiner(Frames.unpack(features.get(self.kinds[0], b"")), self.settings)
        return query if query.presence else None

    def shortlist_length(self, query: Examiner) -> int:
        return query.share(self.settings.shortlist)

    def propose(self, query: Examiner, source: Source, count: int) -> dict[int, Proposal]:
        settings = self.settings
        places = self._phraser.sung_places(query.frames, settings.most_phrases)
        phrases = self._phraser.around(query.frames, places)
        found = source.nearest(self, phrases, settings.neighbours)
        hop_frames = self.network.settings.phrase_hop_frames
        return ranked(votes(found, places, hop_frames, settings), count)

    def examine(
        self, query: Examiner, pairs: Sequence[Pair], source: Source
    ) -> dict[int, Evidence]:
        chosen = query.chosen(pairs, self.name)
        aligned = {
            track: found
            for track, data in source.read(self.kinds[0], chosen).items()
            if (found := query.align(Frames.unpack(data), chosen[track]))
        }
        return query.evidence(aligned, source.size)

    @cached_property
    def _phraser(self) -> Phraser:
        weights, bias = (
            p.detach().cpu().numpy() for p in self.network.projection.phrases.parameters()
        )
        return Phraser(weights, bias, self.network.settings)
