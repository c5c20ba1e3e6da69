"""Verify the database, the features and the index against one another, and repair what can be."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import delete, func, select, text

from indexer.catalogue import Catalogue
from indexer.ingest.backfill import backfill
from indexer.scans.pending import end_lost_scans
from indexer.storage.database import Database, read_state
from indexer.storage.features import checksum, count_lacking, tracks_lacking
from indexer.storage.registry import digest_of
from indexer.storage.settings import Settings
from indexer.storage.tables.features import Feature, Model
from indexer.storage.tables.tracks import Track
from model.recogniser import Recogniser
from model.runtime.progress import Progress, Report, quietly

ROWS_PER_READ = 500
ABANDONED_SECONDS = 3600  # a younger file may belong to a request that is still running


@dataclass(frozen=True)
class Finding:
    text: str
    repaired: bool | None  # None for what is worth knowing, and no fault


def check(catalogue: Catalogue, report: Report = quietly) -> Iterator[Finding]:
    """Each step rests on those before it. All are safe beside a running server."""
    if damage := _database_damage(catalogue.database):
        yield Finding(f"the database is damaged ({damage}); restore a backup", False)
        return
    yield from _check_count(catalogue.database)
    yield from _check_models(catalogue.database)
    recogniser = catalogue.models.active().recogniser
    damaged = _remove_damaged(catalogue.database, report)
    yield from _restore_features(catalogue, recogniser, damaged, report)
    for signal in recogniser.signals:
        keeper = catalogue.indexes.keeper(signal)
        if not keeper.is_sound():
            keeper.tend(report, rebuild=True)
            cause = f"the {signal.name} index was missing, damaged or stale"
            yield Finding(cause, keeper.is_sound())
        elif signal.kinds[-1] in {kind for _, kind in damaged}:
            keeper.tend(report, rebuild=True)
    if lost := end_lost_scans(catalogue):
        cure = "`samesong scans recheck` finishes those that are kept"
        yield Finding(f"{lost} scans waited for a job that is gone; {cure}", True)
    yield from _check_leftovers(catalogue.database, catalogue.settings)


def _database_damage(database: Database) -> str | None:
    """PostgreSQL looks after its own pages."""
    if database.engine.dialect.name != "sqlite":
        return None
    with database.reading() as session:
        verdict = session.execute(text("PRAGMA integrity_check(1)")).scalar_one()
    return None if verdict == "ok" else " ".join(verdict.split())


def _check_count(database: Database) -> Iterator[Finding]:
    with database.writing() as session:
        state = read_state(session)
        stated = state.track_count
        state.track_count = session.execute(select(func.count(Track.id))).scalar_one()
    if stated != state.track_count:
        yield Finding(f"{state.track_count} tracks were counted as {stated}", True)


def _check_models(database: Database) -> Iterator[Finding]:
    with database.reading() as session:
        for model in session.scalars(select(Model).order_by(Model.id)):
            if digest_of(model.weights) != model.digest:
                yield Finding(f"the weights of {model.name} are damaged; restore a backup", False)


def _remove_damaged(database: Database, report: Report) -> set[tuple[int, str]]:
    """The track and the kind of each row that no longer is what was written."""
    rows = select(Feature.__table__).order_by(Feature.id).limit(ROWS_PER_READ)
    damaged, done, last_id = {}, 0, 0
    with database.reading() as session:
        total = session.execute(select(func.count(Feature.id))).scalar_one()
    while True:
        with database.reading() as session:
            if not (some := session.execute(rows.where(Feature.id > last_id)).all()):
                break
        for row in some:
            if checksum(row.track_id, row.data) != row.checksum:
                damaged[row.id] = row.track_id, row.kind
        done, last_id = done + len(some), some[-1].id
        report(Progress("checking", done, max(total, done)))
    for row_id in damaged:
        with database.writing() as session:
            session.execute(delete(Feature).filter_by(id=row_id))
    return set(damaged.values())


def _restore_features(
    catalogue: Catalogue, recogniser: Recogniser, damaged: set[tuple[int, str]], report: Report
) -> Iterator[Finding]:
    """A track whose music is whole still matches, so what else it lacks is only noted."""
    database, music = catalogue.database, recogniser.music
    with database.reading() as session:
        faulty = {track for track, _ in damaged}.union(tracks_lacking(session, music.kinds))
    if faulty:
        backfill(catalogue, recogniser, report, faulty)
        with database.reading() as session:
            lost = faulty.intersection(tracks_lacking(session, music.kinds))
        if repaired := len(faulty - lost):
            yield Finding(f"{repaired} tracks had damaged features, or none", True)
        for track in sorted(lost):
            yield Finding(
                f"track {track} had damaged features, or none, and its file is gone", False
            )
    for signal in recogniser.signals[1:]:
        if count := count_lacking(database, signal.kinds):
            cure = "the next indexing run adds them, where the files are still there"
            yield Finding(f"{count} tracks lack their {signal.name}; {cure}", None)


def _check_leftovers(database: Database, settings: Settings) -> Iterator[Finding]:
    uploads = _without_track(database, settings.upload_path("any").parent.glob("*"))
    if count := _remove_old(path for path in uploads if path.suffix != ".partial"):
        yield Finding(f"{count} uploaded files belonged to no track", True)
    playable = _without_track(database, settings.playback_path("any").parent.glob("*.flac"))
    if count := _remove_old([*settings.data_dir.glob("*/*.partial"), *playable]):
        yield Finding(f"{count} temporary files were left over", True)


def _without_track(database: Database, paths: Iterable[Path]) -> list[Path]:
    """Of files that are named by the digest of their sound."""
    any_track = select(Track.id).limit(1)
    with database.reading() as session:
        return [p for p in paths if not session.scalar(any_track.filter_by(audio_digest=p.stem))]


def _remove_old(paths: Iterable[Path]) -> int:
    count = 0
    for path in paths:
        with suppress(FileNotFoundError):  # a running server has finished with it
            if path.is_file() and path.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                path.unlink()
                count += 1
    return count
