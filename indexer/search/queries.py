"""Answer a query: shortlist from the index, align, and judge."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from indexer.catalogue import Catalogue
from indexer.errors import NotFoundError
from indexer.search.source import Listed, Shortlister
from indexer.storage.database import read_state
from indexer.storage.features import read_cqt, unpack_vectors
from indexer.storage.registry import LoadedModel
from indexer.storage.tables import Embedding, Track
from indexer.storage.tracks import get_track
from model.arrays import Floats, unit_rows
from model.audio.decoding import Audio
from model.matching.matcher import Contender, Evidence, Judge, Verdict, shortlist_length
from model.recogniser import Analysis
from model.signals.music.frames import Outline
from model.signals.music.similarity import Recordings, similarities

# Tracks whose embeddings are more alike than this count as copies of one recording.
COPY_SIMILARITY = 0.9
# The index may miss a distant version. So many more of the matched works' tracks are aligned.
MOST_KNOWN_VERSIONS = 20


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


def identify(catalogue: Catalogue, audio: Audio, limit: int, rerank: int | None) -> Answer:
    """The best `limit` tracks for a recording, of which up to `rerank` were aligned."""
    model = catalogue.models.active()
    with catalogue.stopwatch("embed"):
        cqt = audio.stored_cqt()
        (analysis,) = model.recogniser.analyse([cqt])
    with catalogue.database.reading() as session:
        candidates = Search(catalogue, model, session, cqt, analysis).run(limit, rerank)
    return Answer(model.name, audio.duration_seconds, candidates, audio.warnings)


def versions(
    catalogue: Catalogue, track_id: int, limit: int, rerank: int | None, matches_only: bool = False
) -> Answer:
    """The same for a stored track, which is left out."""
    model = catalogue.models.active()
    with catalogue.database.reading() as session:
        track = get_track(session, track_id)
        cqt = read_cqt(session, track_id)
        row = session.scalar(select(Embedding).filter_by(track_id=track_id, model_id=model.id))
        if cqt is None:
            raise NotFoundError(f"track {track_id} is gone or damaged; run `samesong check`")
        analysis = _stored_analysis(model, row) if row else model.recogniser.analyse([cqt])[0]
        candidates = Search(catalogue, model, session, cqt, analysis, track_id, matches_only).run(
            limit, rerank
        )
    return Answer(model.name, track.duration_seconds, candidates)


def _stored_analysis(model: LoadedModel, row: Embedding) -> Analysis:
    vectors = unpack_vectors(row.vectors, model.recogniser.embedder.dimensions)
    return Analysis(Outline.unpack(row.outline), vectors.astype(np.float32))


@dataclass(frozen=True)
class Search:
    """One query. A track that another process deletes meanwhile just drops out."""

    catalogue: Catalogue
    model: LoadedModel
    session: Session
    cqt: Floats
    analysis: Analysis
    left_out: int | None = None
    matches_only: bool = False  # which saves tracing the others
    match_confidence: float | None = None  # in place of the model's

    def run(self, limit: int, rerank: int | None) -> list[Candidate]:
        length = shortlist_length(self.analysis.outline, rerank)
        with self.catalogue.stopwatch("shortlist"):
            index = self.catalogue.indexes.current(self.model)
            shortlist = self._shortlister.nearest(index, max(limit, length))
        with self.catalogue.stopwatch("align"):
            return self._candidates(shortlist, limit, length)

    @property
    def _shortlister(self) -> Shortlister:
        return Shortlister(self.model, self.session, self.analysis.embeddings, self.left_out)

    def _candidates(self, shortlist: dict[int, Listed], limit: int, rerank: int) -> list[Candidate]:
        calibration = self.model.recogniser.calibration
        if self.match_confidence:
            calibration = replace(calibration, match_confidence=self.match_confidence)
        size = read_state(self.session).track_count
        judge = Judge(calibration, self.cqt, self.analysis.outline, size)
        heard = self._hear(judge, list(shortlist.values())[:rerank])
        verdicts = _verdicts(judge, heard)
        works = {heard[t].contender.work for t in heard if verdicts[t].relation == "version"}
        if known := self._shortlister.of_works(works - {None}, set(heard), MOST_KNOWN_VERSIONS):
            shortlist |= known
            heard |= self._hear(judge, list(known.values()))
            verdicts = _verdicts(judge, heard)

        ranked = sorted(verdicts, key=lambda track_id: (-verdicts[track_id].score, track_id))
        matches = [track_id for track_id in ranked if verdicts[track_id].is_match]
        crowding = _crowding_copies([shortlist[track_id] for track_id in matches], limit)
        ranked = matches if self.matches_only else ranked + [t for t in shortlist if t not in heard]
        shown = [track_id for track_id in ranked if track_id not in crowding][:limit]
        tracks = {t.id: t for t in self.session.scalars(select(Track).where(Track.id.in_(shown)))}
        candidates = []
        for track in (tracks[track_id] for track_id in shown if track_id in tracks):
            if track.id in heard:
                verdict = replace(verdicts[track.id], alignment=judge.alignment(heard[track.id]))
            else:
                similarity = shortlist[track.id].similarity
                verdict = Verdict(calibration.score(0, similarity) if rerank else similarity)
            candidates.append(Candidate(track, verdict))
        return candidates

    def _hear(self, judge: Judge, shortlist: list[Listed]) -> dict[int, Evidence]:
        listed = {entry.embedding_id: entry for entry in shortlist}
        rows = select(Embedding.id, Embedding.track_id, Embedding.outline, Track.work_id).join(
            Track
        )
        contenders = {
            row.track_id: Contender(
                Outline.unpack(row.outline),
                listed[row.id].similarity,
                partial(read_cqt, self.session, row.track_id),
                row.work_id,
            )
            for row in self.session.execute(
                rows.where(Embedding.id.in_(listed)).order_by(Embedding.id)
            )
        }
        return dict(zip(contenders, judge.hear(list(contenders.values())), strict=True))


def _verdicts(judge: Judge, heard: dict[int, Evidence]) -> dict[int, Verdict]:
    return dict(zip(heard, judge.verdicts(list(heard.values())), strict=True))


def _crowding_copies(matches: list[Listed], limit: int) -> set[int]:
    """The further copies of a recording that must go, worst first, for other matches to fit."""
    if len(matches) <= limit:
        return set()
    originals: list[Floats] = []
    copies = []
    for match in matches:
        vectors = unit_rows(match.vectors.astype(np.float32))
        own = Recordings.of([vectors])
        if originals and similarities(own, Recordings.of(originals)).max() > COPY_SIMILARITY:
            copies.append(match.track_id)
        elif len(originals) < limit:
            originals.append(vectors)
    return set(copies[limit - len(originals) :])
