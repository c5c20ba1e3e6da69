"""A model as a whole: its signals, and the calibration that weighs their evidence."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import torch
from torch import nn

from model.features import Extractors, Features
from model.matching.calibration import Calibration
from model.matching.matcher import Matcher, Timer
from model.networks.vinet import VINet
from model.signals.base import Signal, Source
from model.signals.music.analysis import Embedder
from model.signals.music.signal import Music
from model.signals.registry import SIGNALS


class Recogniser(nn.Module):
    """It is never changed. The `with_` methods give another, which shares the networks."""

    music: Music  # every model has it, and it comes first

    def __init__(
        self,
        signals: Iterable[Signal[Any]],
        calibration: Calibration,
        trained_works: Iterable[str] = (),
    ) -> None:
        super().__init__()
        self.signals = sorted(signals, key=lambda signal: SIGNALS.index(type(signal)))
        for signal in self.signals:
            self.add_module(signal.name, signal)
        self.calibration = calibration
        self.trained_works = frozenset(trained_works)  # on which it must not be judged
        self.eval()

    @property
    def device(self) -> torch.device:
        return self.music.analyser.device

    @property
    def kinds(self) -> list[str]:
        """What is stored of each track."""
        return [kind for signal in self.signals for kind in signal.kinds]

    def with_signal(self, signal: Signal[Any]) -> "Recogniser":
        """With one more signal, or with this in place of the one of its name."""
        signals = [*(own for own in self.signals if own.name != signal.name), signal]
        return Recogniser(signals, self.calibration, self.trained_works).to(self.device)

    def with_calibration(self, calibration: Calibration) -> "Recogniser":
        return Recogniser(self.signals, calibration, self.trained_works)

    def with_embedder(self, embedder: Embedder, trained_works: Iterable[str] = ()) -> "Recogniser":
        """Alignment and verdict stay. A VINet only shortlists, until the model is calibrated."""
        calibration = self.calibration
        if isinstance(embedder, VINet):
            calibration = replace(calibration, ranking={})
        signals = [self.music.with_embedder(embedder), *self.signals[1:]]
        return Recogniser(signals, calibration, trained_works)

    def extractors(self, query: bool) -> Extractors:
        return {k: v for signal in self.signals for k, v in signal.extractors(query).items()}

    def encode(self, batch: Sequence[Features]) -> None:
        """Add what can be cut by time. A long recording is encoded once, and searched in parts."""
        for signal in self.signals:
            signal.encode(batch)

    def complete(self, batch: Sequence[Features]) -> None:
        """Add all that can be computed from what each recording has."""
        self.encode(batch)
        for signal in self.signals:
            signal.describe(batch)

    def completed(self, features: Mapping[str, bytes]) -> Features:
        self.complete(batch := [dict(features)])
        return batch[0]

    def cut(self, features: Mapping[str, bytes], start: float, end: float) -> Features:
        """The part between these seconds, which must be completed again."""
        parts = (signal.cut(features, start, end) for signal in self.signals)
        return {kind: data for part in parts for kind, data in part.items()}

    def matcher(
        self, features: Mapping[str, bytes], source: Source, timer: Timer = nullcontext
    ) -> Matcher:
        return Matcher(self.signals, self.calibration, features, source, timer)
