"""Search the catalogue for a recording, or for one of its own tracks."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from indexer.catalogue import Catalogue
from indexer.errors import NotFoundError
from indexer.search.source import CatalogueSource
from indexer.storage.features import read_features
from indexer.storage.tables.tracks import Track
from indexer.storage.tracks import get_track
from model.audio.decoding import Audio
from model.matching.matcher import Finding
from model.matching.verdict import Verdict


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
    match_count: int = 0  # among all that were examined
    track_id: int | None = None  # of the catalogue's track with the query's very audio


def identify(
    catalogue: Catalogue,
    audio: Audio,
    limit: int,
    rerank: int | None,
    matches_only: bool = False,
    min_confidence: float | None = None,
) -> Answer:
    """The best `limit` tracks for a recording, of which up to `rerank` were aligned."""
    model = catalogue.models.active()
    with catalogue.stopwatch("embed"):
        features = model.recogniser.completed(audio.features)
    with catalogue.database.reading() as session:
        source = CatalogueSource(session, catalogue.indexes)
        matcher = model.recogniser.matcher(features, source, catalogue.stopwatch)
        findings = matcher.run(limit, rerank, matches_only, min_confidence)
        candidates = candidates_of(session, findings, audio.duration_seconds)
        own_id = session.scalar(select(func.min(Track.id)).filter_by(audio_digest=audio.digest))
    seconds = audio.duration_seconds
    return Answer(model.name, seconds, candidates, audio.warnings, matcher.match_count, own_id)


def versions(
    catalogue: Catalogue,
    track_id: int,
    limit: int,
    rerank: int | None,
    matches_only: bool = False,
    min_confidence: float | None = None,
) -> Answer:
    """The same for a stored track, which is left out."""
    model = catalogue.models.active()
    recogniser = model.recogniser
    with catalogue.database.reading() as session:
        track = get_track(session, track_id)
        features = recogniser.completed(read_features(session, track_id, recogniser.kinds))
        if recogniser.music.needs_audio(features):
            raise NotFoundError(f"track {track_id} is gone or damaged; run `samesong check`")
        source = CatalogueSource(session, catalogue.indexes, left_out=track_id)
        matcher = recogniser.matcher(features, source, catalogue.stopwatch)
        findings = matcher.run(limit, rerank, matches_only, min_confidence)
        candidates = candidates_of(session, findings, track.duration_seconds)
    return Answer(model.name, track.duration_seconds, candidates, [], matcher.match_count, track_id)


def candidates_of(
    session: Session, findings: Sequence[Finding], query_seconds: float
) -> list[Candidate]:
    """Each with its track and its passages."""
    rows = select(Track).where(Track.id.in_([finding.track for finding in findings]))
    tracks = {track.id: track for track in session.scalars(rows)}
    return [
        Candidate(track, finding.explained(query_seconds, track.duration_seconds))
        for finding in findings
        if (track := tracks.get(finding.track))
    ]
