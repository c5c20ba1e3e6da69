"""Switch the catalogue to another model, in one step, while it is being used."""

from collections.abc import Iterator

from sqlalchemy import Select, delete, exists, func, select
from sqlalchemy.orm import Session

from indexer.catalogue import Catalogue
from indexer.errors import ConflictError
from indexer.storage.database import read_state
from indexer.storage.features import embedding_row, read_cqt
from indexer.storage.registry import LoadedModel
from indexer.storage.tables import Embedding, Track
from model.arrays import Floats
from model.runtime.batching import in_batches
from model.runtime.progress import Progress, Report, quietly

ROWS_PER_DELETE = 500


def activate(
    catalogue: Catalogue, name: str, report: Report = quietly, replacing: int | None = None
) -> None:
    """Embed from stored features whatever the model lacks, then make it the active one.

    With `replacing`, the switch is made only if that model is still the active one.
    """
    model = catalogue.models.named(name)
    unreadable: set[int] = set()
    while True:
        before, unreadable = unreadable, embed_missing(catalogue, model, report)
        if lasting := before & unreadable:
            raise ConflictError(f"track {min(lasting)} has damaged features; run `samesong check`")
        catalogue.indexes.tend(model, report)
        with catalogue.database.writing() as session:
            state = read_state(session)
            previous = state.active_model_id
            if previous == model.id:
                return
            if replacing not in (None, previous):
                raise ConflictError("another model was activated meanwhile, and stays active")
            # No track can be added while this transaction lasts, so none is left out.
            if _embedded_count(session, model.id) == state.track_count:
                state.active_model_id = model.id
                break
    _drop_others(catalogue, {model.id, previous or model.id})


def count_missing(catalogue: Catalogue, model_id: int) -> int:
    with catalogue.database.reading() as session:
        return read_state(session).track_count - _embedded_count(session, model_id)


def _embedded_count(session: Session, model_id: int) -> int:
    count = select(func.count()).select_from(Embedding).filter_by(model_id=model_id)
    return session.execute(count).scalar_one()


def _lacking(model_id: int) -> Select[int, str]:
    embedded = exists().where(Embedding.track_id == Track.id, Embedding.model_id == model_id)
    return select(Track.id, Track.audio_digest).where(~embedded)


def embed_missing(catalogue: Catalogue, model: LoadedModel, report: Report) -> set[int]:
    """Returns the tracks whose features could not be read."""
    unreadable = set()
    with catalogue.database.reading() as session:
        digests = {row.id: row.audio_digest for row in session.execute(_lacking(model.id))}

    def spectra() -> Iterator[tuple[int, Floats]]:
        for done, track_id in enumerate(digests, 1):
            report(Progress("re-embedding", done, len(digests)))
            with catalogue.database.reading() as session:
                cqt = read_cqt(session, track_id)
            if cqt is None:
                unreadable.add(track_id)
            else:
                yield track_id, cqt

    for batch in in_batches(spectra(), lambda item: len(item[1]), catalogue.device):
        track_ids, cqts = zip(*batch, strict=True)
        results = dict(zip(track_ids, model.recogniser.analyse(cqts), strict=True))
        with catalogue.database.writing() as session:
            # Meanwhile a track may have been deleted, or given other audio.
            for row in session.execute(_lacking(model.id).where(Track.id.in_(results))).all():
                if row.audio_digest == digests[row.id]:
                    session.add(embedding_row(row.id, model.id, results[row.id]))
    return unreadable


def _drop_others(catalogue: Catalogue, kept: set[int]) -> None:
    """Only the model before keeps its embeddings, which makes a rollback immediate."""
    for model, _ in catalogue.models.all():
        if model.id not in kept:
            catalogue.settings.index_path(model.id).unlink(missing_ok=True)
            while _drop_some(catalogue, model.id):
                pass


def _drop_some(catalogue: Catalogue, model_id: int) -> bool:
    with catalogue.database.writing() as session:
        some = select(Embedding.id).filter_by(model_id=model_id).limit(ROWS_PER_DELETE)
        ids = [] if read_state(session).active_model_id == model_id else session.scalars(some).all()
        session.execute(delete(Embedding).where(Embedding.id.in_(ids)))
        return bool(ids)
