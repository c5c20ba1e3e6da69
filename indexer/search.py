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
from model.matching import Judge, Scored, Verdict
from model.outline import Outline
from model.recogniser import Analysis
from model.similarity import Recordings, similarities

# The index only counts votes. This many times the shortlist is then scored exactly.
OVERSAMPLING = 3
# Tracks whose embeddings are more alike than this count as copies of one recording.
COPY_SIMILARITY = 0.9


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
        candidates = Search(catalogue, model, session, cqt, analysis).run(limit, rerank)
    return Answer(model.name, audio.duration_seconds, candidates, audio.warnings)


def versions(catalogue: Catalogue, track_id: int, limit: int, rerank: int) -> Answer:
    """The same for a stored track, which is left out."""
    model = catalogue.models.active()
    with catalogue.database.reading() as session:
        track = get_track(session, track_id)
        row = session.scalar(select(Embedding).filter_by(track_id=track_id, model_id=model.id))
        cqt = read_cqt(session, track_id)
        analysis = _stored_analysis(model, row) if row else model.recogniser.analyse([cqt])[0]
        candidates = Search(catalogue, model, session, cqt, analysis, track_id).run(limit, rerank)
    return Answer(model.name, track.duration_seconds, candidates)


def _stored_analysis(model: LoadedModel, row: Embedding) -> Analysis:
    vectors = unpack_vectors(row.vectors, model.recogniser.embedder.dimensions)
    return Analysis(Outline.unpack(row.outline), vectors.astype(np.float32))


@dataclass(frozen=True)
class _Listed:
    embedding_id: int
    track_id: int
    vectors: Floats
    similarity: float


@dataclass(frozen=True)
class Search:
    """One query. A track that another process deletes meanwhile just drops out."""

    catalogue: Catalogue
    model: LoadedModel
    session: Session
    cqt: Floats
    analysis: Analysis
    left_out: int | None = None

    def run(self, limit: int, rerank: int) -> list[Candidate]:
        shortlist = self._shortlist(max(limit, rerank))
        calibration = self.model.recogniser.calibration
        size = read_state(self.session).track_count
        judge = Judge(calibration, self.cqt, self.analysis.outline, size)
        scored = self._align(judge, list(shortlist.values())[:rerank])
        ranked = sorted(scored, key=lambda track_id: (-scored[track_id].score, track_id))
        matches = [shortlist[track_id] for track_id in ranked if scored[track_id].relation]
        crowding = _crowding_copies(matches, limit)
        shown = [t for t in ranked + list(shortlist)[rerank:] if t not in crowding][:limit]
        tracks = {t.id: t for t in self.session.scalars(select(Track).where(Track.id.in_(shown)))}
        candidates = []
        for track in (tracks[track_id] for track_id in shown if track_id in tracks):
            if track.id in scored:
                candidates.append(Candidate(track, judge.verdict(scored[track.id])))
            else:
                similarity = shortlist[track.id].similarity
                score = calibration.score(0, similarity) if rerank else similarity
                candidates.append(Candidate(track, Verdict(score)))
        return candidates

    def _align(self, judge: Judge, shortlist: list[_Listed]) -> dict[int, Scored]:
        listed = {entry.embedding_id: entry for entry in shortlist}
        outlines = select(Embedding.id, Embedding.outline).where(Embedding.id.in_(listed))
        scored = {}
        for key, outline in self.session.execute(outlines).all():
            entry = listed[key]
            cqt = partial(read_cqt, self.session, entry.track_id)
            with suppress(NotFoundError):
                scored[entry.track_id] = judge.score(Outline.unpack(outline), entry.similarity, cqt)
        return scored

    def _shortlist(self, count: int) -> dict[int, _Listed]:
        """The tracks whose embeddings are most like the query's, by id, best first."""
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
        vectors = [unpack_vectors(row.vectors, dimensions) for row in rows]
        query = Recordings.of([self.analysis.embeddings])
        scores = similarities(query, Recordings.of(vectors))[0].numpy()
        return {
            rows[n].track_id: _Listed(rows[n].id, rows[n].track_id, vectors[n], float(scores[n]))
            for n in np.argsort(-scores, kind="stable")[:count]
        }


def _crowding_copies(matches: list[_Listed], limit: int) -> set[int]:
    """The further copies of a recording that must go, worst first, for other matches to fit."""
    if len(matches) <= limit:
        return set()
    originals: list[Floats] = []
    copies = []
    for match in matches:
        own = Recordings.of([match.vectors])
        if originals and similarities(own, Recordings.of(originals)).max() > COPY_SIMILARITY:
            copies.append(match.track_id)
        elif len(originals) < limit:
            originals.append(match.vectors)
    return set(copies[limit - len(originals) :])
