"""Score a model on a labelled dataset, ranking as a catalogue of its tracks would."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, MutableMapping
from dataclasses import replace
from typing import cast

import numpy as np

from model.arrays import Floats, Ints
from model.evaluation.collection import Collection
from model.evaluation.metrics import Metrics, evaluate_scores, queries_of
from model.matching.memory import MemorySource
from model.recogniser import Recogniser
from model.runtime.batching import in_batches
from model.runtime.progress import Progress, Report, quietly
from model.signals.music.similarity import Embeddings, similarities

SEGMENTS_PER_BLOCK = 4096  # on each side of one product


def completed_tracks(
    recogniser: Recogniser, collection: Collection, report: Report = quietly
) -> list[Mapping[str, bytes]]:
    """Each track with all that the model stores. Only what it adds is held in memory."""
    tracks: list[Mapping[str, bytes]] = []
    for batch in in_batches(collection.tracks, lambda track: track.columns, recogniser.device):
        recogniser.complete(results := [dict(track) for track in batch])
        for track, result in zip(batch, results, strict=True):
            new = {k: result[k] for k in recogniser.kinds if k in result and k not in track}
            tracks.append(ChainMap(new, cast(MutableMapping[str, bytes], track)))
        report(Progress("embedding", len(tracks), len(collection)))
    return tracks


class Ranker:
    """Every track of a dataset against every other, a few queries at a time."""

    def __init__(
        self,
        recogniser: Recogniser,
        collection: Collection,
        rerank: int | None,
        report: Report = quietly,
    ) -> None:
        self.recogniser, self.rerank, music = recogniser, rerank, recogniser.music
        if rerank == 0:
            self.embeddings: list[Floats] = []
            cqts = (track.cqt() for track in collection.tracks)
            for batch in in_batches(cqts, len, recogniser.device):
                self.embeddings += music.analyser.embed(batch)
                report(Progress("embedding", len(self.embeddings), len(collection)))
        else:
            self.source = MemorySource(completed_tracks(recogniser, collection, report))
            self.embeddings = [music.entries(own[music.kinds[-1]]) for own in self.source.tracks]
        self.blocks = list(_blocks(self.embeddings))

    def scores(self, queries: Ints) -> Iterator[Floats]:
        """For each query, the score of every track. Its own has no meaning."""
        numbers = iter(queries.tolist())
        for block in _blocks([self.embeddings[query] for query in queries]):
            for row in np.concatenate([similarities(block, t).numpy() for t in self.blocks], 1):
                query = next(numbers)
                yield self._reranked(query, row) if self.rerank != 0 else row

    def _reranked(self, query: int, similarity: Floats) -> Floats:
        source = replace(self.source, left_out=query)
        matcher = self.recogniser.matcher(source.tracks[query], source)
        scores = similarity - 2.0  # below every examined track, and still in order
        for finding in matcher.judge(matcher.examine(matcher.propose(0, self.rerank)[0])):
            scores[finding.track] = finding.verdict.score
        return scores


def evaluate(
    recogniser: Recogniser, collection: Collection, rerank: int | None, report: Report = quietly
) -> Metrics:
    works = collection.works
    queries = queries_of(works)
    ranker = Ranker(recogniser, collection, rerank, report)

    def rows() -> Iterator[Floats]:
        for done, row in enumerate(ranker.scores(queries), 1):
            report(Progress("ranking", done, len(queries)))
            yield row

    return evaluate_scores(rows(), works)


def _blocks(embeddings: list[Floats]) -> Iterator[Embeddings]:
    size = max(1, SEGMENTS_PER_BLOCK // max(map(len, embeddings)))
    size = min(size, 512)  # a block of queries is scored against all tracks before it is ranked
    for first in range(0, len(embeddings), size):
        yield Embeddings.of(embeddings[first : first + size])
