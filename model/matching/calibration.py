"""Weigh the evidence about a pair: a logistic model, with a prior for the catalogue's size."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from model.matching.timeline import TimelineSettings
from model.signals.base import Pair


@dataclass(frozen=True)
class Stage:
    """What one signal adds to the log odds, as far as it is present.

    It may weigh the evidence of the signals before it anew, now that it has spoken.
    """

    bias: float
    weights: dict[str, float]  # by the evidence's full name, such as "music.fit"

    def log_odds(self, values: Mapping[str, Any]) -> Any:
        """Of one pair's numbers, or of arrays with those of many."""
        return self.bias + weighted(self.weights, values)


@dataclass(frozen=True)
class Prior:
    """What is taken from the log odds of every track: the log of the catalogue's size.

    It is corrected for the query's hubness, since a blues aligns with every other blues. That is
    read from the runners-up of the shortlist, which show what chance does for this query.
    """

    hubness_weight: float = 0.0
    usual_hubness: float = 0.0  # the weighted hubness of an average query, less the log of the size
    evidence: str = "music.fit"
    convincing: float = 1.5  # a track with more of it is no runner-up
    first_runner_up: int = 5
    last_runner_up: int = 22
    full_shortlist: int = 100  # the runners-up among fewer are always weak, and count for less
    # How far they may move the log odds. They could also be the weak versions of a standard.
    most_easing: float = 1.5
    most_penalty: float = 2.5
    # Chance matches are rarer in a smaller catalogue, but so is the song that is asked for.
    smallest_catalogue: int = 120
    # A very short query is often a phone's noise, which the labelled works say nothing about.
    # This is taken off for each halving of the length below 15 seconds.
    brevity_cost: float = 2.0

    def brevity(self, values: Mapping[str, float]) -> float:
        return self.brevity_cost * max(-1 - values.get("music.length", 0), 0)

    def hubness(self, values: Sequence[float]) -> float | None:
        weak = sorted((value for value in values if value < self.convincing), reverse=True)
        runners_up = weak[self.first_runner_up : self.last_runner_up]
        return sum(runners_up) / len(runners_up) if runners_up else None

    def penalty(self, values: Sequence[float], size: int) -> float:
        expected = math.log(max(size, self.smallest_catalogue))
        if not self.hubness_weight or (hubness := self.hubness(values)) is None:
            return expected
        surplus = self.hubness_weight * hubness - self.usual_hubness - expected
        spare = self.first_runner_up
        trust = min((len(values) - spare) / (self.full_shortlist - spare), 1)
        easing = self.most_easing * trust**2
        return expected + trust * min(max(surplus, -easing), self.most_penalty)


@dataclass(frozen=True)
class Calibration:
    """`samesong calibrate` fits the first four."""

    stages: dict[str, Stage]  # by signal
    prior: Prior
    ranking: dict[str, float]  # weights of the evidence that only orders tracks
    match_confidence: float = 0.8
    # The score is 0 at `lowest_log_odds`, and a half `half_score` above that.
    lowest_log_odds: float = -15.0
    half_score: float = 20.0
    # Chance does not reproduce a recording, so it outranks any cover in a catalogue of any size.
    same_recording_lead: float = 25.0
    same_recording_confidence: float = 0.99
    # Of a track whose work has another track that matched. Labels can be wrong, so this moves it
    # up the list and leaves its confidence alone.
    known_work_lead: float = 2.7
    least_support: float = 1.0  # in log odds, for a signal to be named as a reason
    timeline: TimelineSettings = field(default_factory=TimelineSettings)

    @classmethod
    def restore(cls, config: dict[str, Any]) -> Self:
        stages = {name: Stage(**stage) for name, stage in config["stages"].items()}
        parts: dict[str, Any] = {"stages": stages, "prior": Prior(**config["prior"])}
        parts["timeline"] = TimelineSettings.restore(config.get("timeline", {}))
        return cls(**config | parts)

    def support(self, pair: Pair, values: Mapping[str, float]) -> dict[str, float]:
        """What each signal adds to the log odds."""
        return {
            name: pair.evidence[name].presence * stage.log_odds(values)
            for name, stage in self.stages.items()
            if name in pair.evidence
        }

    def score(self, log_odds: float, values: Mapping[str, float], lead: float = 0) -> float:
        """From 0 to 1."""
        total = max(log_odds - self.lowest_log_odds, 0) + weighted(self.ranking, values) + lead
        return total / (total + self.half_score)


def values_of(pair: Pair) -> dict[str, float]:
    """The evidence of all signals, by its full name."""
    return {
        f"{signal}.{name}": value
        for signal, evidence in pair.evidence.items()
        for name, value in evidence.values.items()
    }


def weighted(weights: Mapping[str, float], values: Mapping[str, float]) -> float:
    return sum(weight * values.get(name, 0) for name, weight in weights.items())
