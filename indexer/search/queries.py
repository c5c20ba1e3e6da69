"""Search the catalogue for a recording, or for one of its own tracks."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from indexer.catalogue import Catalogue
from indexer.errors import NotFoundError
from indexer.search.source import CatalogueSource
from indexer.storage.features import read_features
from indexer.storage.tables.tracks import Track
from indexer.storage.tracks import get_track
from model.audio.decoding import Audio
from model.matching.matcher import Finding, Matcher
from model.matching.verdict import Verdict


@dataclass(frozen=True)
class Options:
    limit: int
    rerank: int | None = None  # tracks to align; by default as many as suit the query
    matches_only: bool = False
    min_confidence: float | None = None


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


def identify(catalogue: Catalogue, audio: Audio, options: Options) -> Answer:
    """The best tracks for a recording."""
    model = catalogue.models.active()
    with catalogue.stopwatch("embed"):
        features = model.recogniser.completed(audio.features)
    with catalogue.database.reading() as session:
        source = CatalogueSource(session, catalogue.indexes)
        matcher = model.recogniser.matcher(features, source, catalogue.stopwatch)
        answer = _answer(session, model.name, matcher, audio.duration_seconds, options)
        own_id = session.scalar(select(func.min(Track.id)).filter_by(audio_digest=audio.digest))
    return replace(answer, warnings=audio.warnings, track_id=own_id)


def versions(catalogue: Catalogue, track_id: int, options: Options) -> Answer:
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
        answer = _answer(session, model.name, matcher, track.duration_seconds, options)
    return replace(answer, track_id=track_id)


def _answer(
    session: Session, model: str, matcher: Matcher, seconds: float, options: Options
) -> Answer:
    findings, count = matcher.run(**asdict(options))
    return Answer(model, seconds, candidates_of(session, findings, seconds), match_count=count)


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
