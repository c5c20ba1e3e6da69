"""Run queries against tracks in memory, and keep all the evidence for scoring and fitting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from model.arrays import Floats, Ints
from model.evaluation.collection import Features
from model.matching.matcher import Contender, Evidence, Judge, shortlist_length
from model.matching.verdict import Calibration
from model.recogniser import Analysis, Recogniser
from model.signals.music.similarity import Recordings, similarities
from model.units import COLUMN_SECONDS


@dataclass(frozen=True)
class Hearing:
    """One query. It is never compared with the track that it was cut from."""

    judge: Judge
    heard: list[Evidence]
    is_version: Ints  # for each track that was heard
    version_ranks: Ints  # of all its versions, by the embeddings alone, from 1

    def under(self, calibration: Calibration) -> "Hearing":
        heard = [
            replace(
                e, fit=calibration.fit(e.hypothesis.total, self.judge.query, e.contender.outline)
            )
            for e in self.heard
        ]
        return replace(self, judge=replace(self.judge, calibration=calibration), heard=heard)

    def precision(self) -> float:
        scores = [verdict.score for verdict in self.judge.verdicts(self.heard)]
        ranks = 1 + np.flatnonzero(self.is_version[np.argsort(scores)[::-1]])
        return average_precision(np.concatenate([ranks, self.version_ranks[len(ranks) :]]))

    def confidences(self) -> Floats:
        return np.array([verdict.confidence for verdict in self.judge.verdicts(self.heard)])

    def accepted(self) -> float:
        """The share of its versions that match."""
        matches = [verdict.is_match for verdict in self.judge.verdicts(self.heard)]
        return float((matches & self.is_version).sum() / len(self.version_ranks))

    def mistaken(self) -> bool:
        """Whether anything matches when its versions are taken out of the catalogue."""
        others = [e for e, true in zip(self.heard, self.is_version, strict=True) if not true]
        return any(verdict.is_match for verdict in self.judge.verdicts(others))


def average_precision(ranks: Ints) -> float:
    return float(np.mean(np.arange(1, len(ranks) + 1) / ranks))


class Collection:
    def __init__(self, model: Recogniser, features: Features) -> None:
        self.model, self.features, self.works = model, features, features.works
        self.tracks = [model.analyse([features.cqt(track)])[0] for track in range(len(features))]
        self.recordings = Recordings.of([track.embeddings for track in self.tracks])

    def excerpt(self, source: int, seconds: int | None, place: float) -> tuple[Floats, Analysis]:
        if seconds is None:
            return self.features.cqt(source), self.tracks[source]
        start = int(self.features.spans[source, 1] * place)
        cqt = self.features.cqt(source, start, round(seconds / COLUMN_SECONDS))
        return cqt, self.model.analyse([cqt])[0]

    def ask(
        self,
        source: int,
        seconds: int | None = None,
        place: float = 0.25,
        among: Sequence[int] | None = None,
        labelled: bool = False,
    ) -> Hearing:
        cqt, query = self.excerpt(source, seconds, place)
        similarity = similarities(Recordings.of([query.embeddings]), self.recordings)[0].numpy()
        order = np.argsort(-similarity)
        order = order[(order != source) & (among is None or np.isin(order, among))]
        contenders = [
            Contender(
                self.tracks[track].outline,
                float(similarity[track]),
                partial(self.features.cqt, track),
                self.features.work_names[track] if labelled else None,
            )
            for track in order[: shortlist_length(query.outline, None)]
        ]
        judge = Judge(self.model.calibration, cqt, query.outline, len(order))
        is_version = self.works[order] == self.works[source]
        ranks = 1 + np.flatnonzero(is_version)
        return Hearing(judge, judge.hear(contenders), is_version[: len(contenders)], ranks)
