"""Verify the database, the features and the index against one another, and repair what can be."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sqlalchemy import delete, func, select, text

from indexer.catalogue import Catalogue
from indexer.models.activation import count_missing, embed_missing
from indexer.playback import sources_of
from indexer.storage.database import read_state
from indexer.storage.features import is_sound_row
from indexer.storage.registry import LoadedModel, digest_of
from indexer.storage.tables import Embedding, Model, Spectrum, Track
from model.audio.decoding import Audio
from model.runtime.progress import Progress, Report, quietly
from model.signals.music.stored_cqt import COLUMN, pack
from model.units import COLUMN_SECONDS

ROWS_PER_READ = 500
ABANDONED_SECONDS = 3600  # a younger file may belong to a request that is still running


@dataclass(frozen=True)
class Finding:
    text: str
    repaired: bool


def check(catalogue: Catalogue, report: Report = quietly) -> Iterator[Finding]:
    """Each step rests on those before it. All are safe beside a running server."""
    if damage := _database_damage(catalogue):
        yield Finding(f"the database is damaged ({damage}); restore a backup", False)
        return
    yield from _check_count(catalogue)
    yield from _check_models(catalogue)
    model = catalogue.models.active()
    yield from _check_tracks(catalogue, model, report)
    if missing := count_missing(catalogue, model.id):
        embed_missing(catalogue, model, report)
        if repaired := missing - count_missing(catalogue, model.id):
            yield Finding(f"{repaired} tracks had damaged embeddings, or none", True)
    if not catalogue.indexes.is_sound(model):
        catalogue.indexes.tend(model, report, rebuild=True)
        yield Finding(
            "the index file was missing, damaged or stale", catalogue.indexes.is_sound(model)
        )
    yield from _check_leftovers(catalogue)


def _database_damage(catalogue: Catalogue) -> str | None:
    """PostgreSQL looks after its own pages."""
    if catalogue.database.engine.dialect.name != "sqlite":
        return None
    with catalogue.database.reading() as session:
        verdict = session.execute(text("PRAGMA integrity_check(1)")).scalar_one()
    return None if verdict == "ok" else " ".join(verdict.split())


def _check_count(catalogue: Catalogue) -> Iterator[Finding]:
    with catalogue.database.writing() as session:
        state = read_state(session)
        stated = state.track_count
        state.track_count = session.execute(select(func.count(Track.id))).scalar_one()
    if stated != state.track_count:
        yield Finding(f"{state.track_count} tracks were counted as {stated}", True)


def _check_models(catalogue: Catalogue) -> Iterator[Finding]:
    for model, _ in catalogue.models.all():
        with catalogue.database.reading() as session:
            if digest_of(session.get_one(Model, model.id).weights) != model.digest:
                yield Finding(f"the weights of {model.name} are damaged; restore a backup", False)


def _check_tracks(catalogue: Catalogue, model: LoadedModel, report: Report) -> Iterator[Finding]:
    embedded = (Embedding.track_id == Track.id) & (Embedding.model_id == model.id)
    columns = select(Track, func.length(Spectrum.columns), Embedding).select_from(Track)
    ordered = columns.outerjoin(Spectrum).outerjoin(Embedding, embedded).order_by(Track.id)
    done = last_id = 0
    while True:
        with catalogue.database.reading() as session:
            rows = session.execute(ordered.where(Track.id > last_id).limit(ROWS_PER_READ)).all()
            total = read_state(session).track_count
        if not rows:
            return
        for track, size, row in rows:
            count, spare = divmod(size or 0, COLUMN.itemsize)
            if spare or not np.isclose(count * COLUMN_SECONDS, track.duration_seconds, 0.01, 0.5):
                yield _restore_features(catalogue, track)
            elif row and not is_sound_row(row, model, count):
                with catalogue.database.writing() as session:
                    session.execute(delete(Embedding).filter_by(id=row.id))
        done, last_id = done + len(rows), rows[-1][0].id
        report(Progress("checking", done, max(total, done)))


def _restore_features(catalogue: Catalogue, track: Track) -> Finding:
    paths = sources_of(catalogue, track)
    attempts = (catalogue.decoders.attempt(path, track.duration_seconds + 1) for path in paths)
    audio = next(
        (a for a in attempts if isinstance(a, Audio) and a.digest == track.audio_digest), None
    )
    with catalogue.database.writing() as session:
        if audio and session.get(Track, track.id):
            session.merge(Spectrum(track_id=track.id, columns=pack(audio.cqt).tobytes()))
    cause = f"track {track.id} had damaged features, or none"
    return Finding(cause if audio else f"{cause}, and its file is gone", audio is not None)


def _check_leftovers(catalogue: Catalogue) -> Iterator[Finding]:
    settings = catalogue.settings
    leftovers = list(settings.data_dir.glob("*/*.partial"))
    with catalogue.database.reading() as session:
        for path in settings.playback_path("").parent.glob("*.flac"):
            if not session.scalar(select(Track.id).filter_by(audio_digest=path.stem).limit(1)):
                leftovers.append(path)
    if old := [
        path for path in leftovers if path.stat().st_mtime < time.time() - ABANDONED_SECONDS
    ]:
        for path in old:
            path.unlink(missing_ok=True)
        yield Finding(f"{len(old)} temporary files were left over", True)
