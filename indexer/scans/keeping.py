"""Search a recording and keep the result, or search a kept one again."""

import datetime as dt
import io
import uuid
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from indexer.catalogue import Catalogue
from indexer.errors import ConflictError, NotFoundError
from indexer.scans import scan as searching
from indexer.scans.finds import write_timeline
from indexer.scans.records import Period, end_job, get_scan, label_scan
from indexer.scans.results import Timeline
from indexer.scans.stored_features import read_scan_features, write_scan_features
from indexer.storage.database import read_state
from indexer.storage.tables.features import Feature
from indexer.storage.tables.scans import Scan, ScanFeature
from model.audio.decoders import Source
from model.audio.decoding import Audio
from model.audio.listening import LISTENING_COPY, ListeningCopy
from model.features import Features
from model.runtime.progress import Progress, Report, quietly

COPY_SLACK_SECONDS = 10  # by which a listening copy may outlast its recording


@dataclass(frozen=True)
class Filing:
    """How a new scan is entered."""

    name: str | None = None
    date: dt.date | None = None
    keep: bool = True
    repeat: bool = False  # audio that was scanned under another date is a further airing


@dataclass(frozen=True)
class Search:
    timeline: Timeline
    against: str  # `catalogue_mark` before it began


def decode_programme(catalogue: Catalogue, source: Source, keep: bool) -> Audio:
    extractors = dict(catalogue.models.active().recogniser.extractors(query=True))
    if keep:
        extractors[LISTENING_COPY] = ListeningCopy
    return catalogue.decoders.decode(source, catalogue.settings.max_scan_seconds, extractors)


def known_scan(session: Session, digest: str | None, filing: Filing) -> Scan | None:
    """The kept scan of this audio that a new one would double."""
    same = select(Scan).filter_by(audio_digest=digest).order_by(Scan.created_at)
    found = session.scalars(same) if filing.keep else ()
    return next((s for s in found if s.kept and (not filing.repeat or s.date == filing.date)), None)


def new_scan(session: Session, audio: Audio, filing: Filing) -> Scan:
    scan = Scan(
        id=str(uuid.uuid4()),
        kept=filing.keep,
        created_at=dt.datetime.now(dt.UTC),
        status="queued",
        audio_digest=audio.digest,
        has_audio=LISTENING_COPY in audio.features,
        duration_seconds=audio.duration_seconds,
        warnings=audio.warnings,
    )
    label_scan(scan, filing.name, filing.date or dt.date.today())
    session.add(scan)
    session.flush()
    write_scan_features(session, scan.id, audio.features)
    return scan


def catalogue_mark(session: Session) -> str:
    """Differs once the model, a track or its features have come or gone."""
    state = read_state(session)
    newest = session.scalar(select(func.max(Feature.id)))
    return f"{state.active_model_id} {state.track_count} {newest}"


def search(catalogue: Catalogue, features: Features, report: Report) -> Search:
    with catalogue.database.reading() as session:
        mark = catalogue_mark(session)
    own = {kind: data for kind, data in features.items() if kind != LISTENING_COPY}
    return Search(searching.scan(catalogue, own, report), mark)


def finish(session: Session, scan: Scan, result: Search) -> None:
    write_timeline(session, scan, result.timeline)
    scan.checked_at, scan.checked_against = dt.datetime.now(dt.UTC), result.against
    end_job(session, scan, "succeeded")


def check_features(session: Session, scan: Scan) -> None:
    if not session.scalar(select(ScanFeature.kind).filter_by(scan_id=scan.id).limit(1)):
        raise ConflictError(f"{scan.name} cannot be checked again: its features were not kept")


def kept_features(catalogue: Catalogue, scan_id: str) -> Features:
    """What the active model needs. Kinds that are new to the scan come from its listening copy."""
    extractors = catalogue.models.active().recogniser.extractors(query=True)
    with catalogue.database.reading() as session:
        scan = get_scan(session, scan_id)
        check_features(session, scan)
        features = read_scan_features(session, scan_id, extractors)
        lacking = {kind: start for kind, start in extractors.items() if kind not in features}
        if not (lacking and scan.has_audio):
            return features
        copy = io.BytesIO(read_scan_features(session, scan_id, [LISTENING_COPY])[LISTENING_COPY])
    limit = scan.duration_seconds + COPY_SLACK_SECONDS
    return features | catalogue.decoders.decode(copy, limit, lacking).features


def recheck(catalogue: Catalogue, scan_id: str, report: Report = quietly) -> None:
    """Search the catalogue as it is now. Decisions stay."""
    result = search(catalogue, kept_features(catalogue, scan_id), report)
    with catalogue.database.writing() as session:
        finish(session, get_scan(session, scan_id), result)


def stale_scans(session: Session, period: Period) -> list[str]:
    """Those that can be checked again, and were last checked against another catalogue."""
    has_features = select(ScanFeature).where(ScanFeature.scan_id == Scan.id).exists()
    is_stale = Scan.checked_against.is_distinct_from(catalogue_mark(session))
    stale = select(Scan.id).where(period.holds(), Scan.status != "cancelled", is_stale)
    return list(session.scalars(stale.where(has_features).order_by(Scan.date)))


def recheck_all(catalogue: Catalogue, period: Period, report: Report = quietly) -> int:
    """Returns how many were checked. If it is interrupted, the next run does only the rest."""
    with catalogue.database.reading() as session:
        stale = stale_scans(session, period)
    recheck_each(catalogue, stale, report)
    return len(stale)


def recheck_each(catalogue: Catalogue, scan_ids: list[str], report: Report) -> None:
    for done, scan_id in enumerate(scan_ids):
        progress = Progress("checking", done, len(scan_ids))
        with suppress(NotFoundError):  # deleted meanwhile
            # Reporting is also where a job learns that it was cancelled.
            recheck(catalogue, scan_id, lambda _: report(progress))  # noqa: B023
        report(Progress("checking", done + 1, len(scan_ids)))
