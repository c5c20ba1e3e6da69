"""Answer a query: shortlist from the index, align, and judge."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from indexer.catalogue import Catalogue
from indexer.database import read_state
from indexer.embeddings import read_cqt, unpack_vectors
from indexer.errors import NotFoundError
from indexer.registry import LoadedModel
from indexer.tables import Embedding, Track
from indexer.tracks import get_track
from model.arrays import Floats
from model.audio import Audio
from model.cqt import stored_cqt
from model.matching import Judge, Verdict
from model.outline import Outline
from model.recogniser import Analysis
from model.similarity import Recordings, similarities

# The index only counts votes. This many times the shortlist is then scored exactly.
OVERSAMPLING = 3


@dataclass(frozen=True)
class Candidate:
    track: Track
    verdict: Verdict


@dataclass(frozen=True)
class Answer:
    model: str
    duration_seconds: float
    candidates: list[Candidate]
    warnings: list[str] = field(default_factory=list)


def identify(catalogue: Catalogue, audio: Audio, limit: int, rerank: int) -> Answer:
    """The best `limit` tracks for a recording, of which up to `rerank` were aligned."""
    model = catalogue.models.active()
    cqt = stored_cqt(audio.samples, catalogue.device)
    (analysis,) = model.recogniser.analyse([cqt])
    with catalogue.database.reading() as session:
        candidates = _Search(catalogue, model, session, cqt, analysis).run(limit, rerank)
    return Answer(model.name, audio.duration_seconds, candidates, audio.warnings)


def versions(catalogue: Catalogue, track_id: int, limit: int, rerank: int) -> Answer:
    """The same for a stored track, which is left out."""
    model = catalogue.models.active()
    with catalogue.database.reading() as session:
        track = get_track(session, track_id)
        row = session.scalar(select(Embedding).filter_by(track_id=track_id, model_id=model.id))
        cqt = read_cqt(session, track_id)
        analysis = _stored_analysis(model, row) if row else model.recogniser.analyse([cqt])[0]
        candidates = _Search(catalogue, model, session, cqt, analysis, track_id).run(limit, rerank)
    return Answer(model.name, track.duration_seconds, candidates)


def _stored_analysis(model: LoadedModel, row: Embedding) -> Analysis:
    vectors = unpack_vectors(row.vectors, model.recogniser.embedder.dimensions)
    return Analysis(Outline.unpack(row.outline), vectors.astype(np.float32))


@dataclass(frozen=True)
class _Search:
    """One query. A track that another process deletes meanwhile just drops out."""

    catalogue: Catalogue
    model: LoadedModel
    session: Session
    cqt: Floats
    analysis: Analysis
    left_out: int | None = None

    def run(self, limit: int, rerank: int) -> list[Candidate]:
        shortlist = self._shortlist(max(limit, rerank))
        track_ids = list(shortlist)
        recogniser = self.model.recogniser
        size = read_state(self.session).track_count
        judge = Judge(recogniser.calibration, self.cqt, self.analysis.outline, size)
        scored = {
            track_id: judge.score(Outline.unpack(outline), shortlist[track_id])
            for track_id, outline in self.session.execute(
                select(Embedding.track_id, Embedding.outline).where(
                    Embedding.model_id == self.model.id, Embedding.track_id.in_(track_ids[:rerank])
                )
            )
        }
        ranked = sorted(scored, key=lambda track_id: (-scored[track_id].score, track_id))
        shown = (ranked + track_ids[rerank:])[:limit]
        tracks = {t.id: t for t in self.session.scalars(select(Track).where(Track.id.in_(shown)))}
        candidates = []
        for track in (tracks[track_id] for track_id in shown if track_id in tracks):
            if track.id in scored:
                with suppress(NotFoundError):
                    verdict = judge.verdict(
                        scored[track.id], partial(read_cqt, self.session, track.id)
                    )
                    candidates.append(Candidate(track, verdict))
            else:
                similarity = shortlist[track.id]
                score = recogniser.calibration.score(0, similarity) if rerank else similarity
                candidates.append(Candidate(track, Verdict(score)))
        return candidates

    def _shortlist(self, count: int) -> dict[int, float]:
        """Track ids with their embeddings' similarity to the query, best first."""
        index = self.catalogue.index(self.model, self.session)
        while True:
            ids = index.nearest(self.analysis.embeddings, OVERSAMPLING * count + 1)
            columns = select(Embedding.id, Embedding.track_id, Embedding.vectors)
            rows = self.session.execute(columns.where(Embedding.id.in_(ids))).all()
            if len(rows) == len(ids):
                break
            index.forget(set(ids) - {row.id for row in rows})
        rows = [row for row in rows if row.track_id != self.left_out]
        if not rows:
            return {}
        dimensions = self.model.recogniser.embedder.dimensions
        tracks = Recordings.of([unpack_vectors(row.vectors, dimensions) for row in rows])
        scores = similarities(Recordings.of([self.analysis.embeddings]), tracks)[0].numpy()
        best = np.argsort(-scores, kind="stable")[:count]
        return {rows[place].track_id: float(scores[place]) for place in best}
