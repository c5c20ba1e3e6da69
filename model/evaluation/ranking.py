"""Score a model on a labelled dataset, ranking as a catalogue of its tracks would."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from model.arrays import Floats, Ints
from model.evaluation.collection import Features
from model.evaluation.metrics import Metrics, evaluate_scores, queries_of
from model.matching.matcher import Contender, Judge, shortlist_length
from model.recogniser import Recogniser
from model.runtime.batching import in_batches
from model.runtime.progress import Progress, Report, quietly
from model.signals.music.frames import Outline
from model.signals.music.similarity import Recordings, similarities

SEGMENTS_PER_BLOCK = 4096  # on each side of one product


class Ranker:
    """Every track of a dataset against every other, a few queries at a time."""

    def __init__(
        self,
        recogniser: Recogniser,
        features: Features,
        rerank: int | None,
        report: Report = quietly,
    ) -> None:
        self.recogniser, self.features, self.rerank = recogniser, features, rerank
        self.embeddings: list[Floats] = []
        self.outlines: list[bytes] = []
        cqts = map(features.cqt, range(len(features)))
        for batch in in_batches(cqts, len, recogniser.device):
            if rerank != 0:
                for analysis in recogniser.analyse(batch):
                    self.embeddings.append(analysis.embeddings)
                    self.outlines.append(analysis.outline.pack())
            else:
                self.embeddings += recogniser.embed(batch)
            report(Progress("embedding", len(self.embeddings), len(features)))
        self.tracks = list(_blocks(self.embeddings))

    def scores(self, queries: Ints) -> Iterator[Floats]:
        """For each query, the score of every track. Its own has no meaning."""
        numbers = iter(queries)
        for block in _blocks([self.embeddings[query] for query in queries]):
            for row in np.concatenate([similarities(block, t).numpy() for t in self.tracks], 1):
                query = next(numbers)
                yield self._reranked(query, row) if self.rerank != 0 else row

    def _reranked(self, query: int, similarity: Floats) -> Floats:
        outline = Outline.unpack(self.outlines[query])
        judge = Judge(self.recogniser.calibration, self.features.cqt(query), outline, 0)
        order = np.argsort(-similarity, kind="stable")
        scores = similarity - 2.0  # below every aligned track, and still in order
        shortlist = order[order != query][: shortlist_length(outline, self.rerank)]
        contenders = [
            Contender(
                Outline.unpack(self.outlines[track]),
                similarity[track],
                partial(self.features.cqt, track),
            )
            for track in shortlist
        ]
        scores[shortlist] = [verdict.score for verdict in judge.verdicts(judge.hear(contenders))]
        return scores


def evaluate(
    recogniser: Recogniser, features: Features, rerank: int | None, report: Report = quietly
) -> Metrics:
    works = features.works
    queries = queries_of(works)
    ranker = Ranker(recogniser, features, rerank, report)

    def rows() -> Iterator[Floats]:
        for done, row in enumerate(ranker.scores(queries), 1):
            report(Progress("ranking", done, len(queries)))
            yield row

    return evaluate_scores(rows(), works)


def _blocks(embeddings: list[Floats]) -> Iterator[Recordings]:
    size = max(1, SEGMENTS_PER_BLOCK // max(map(len, embeddings)))
    size = min(size, 512)  # a block of queries is scored against all tracks before it is ranked
    for first in range(0, len(embeddings), size):
        yield Recordings.of(embeddings[first : first + size])
