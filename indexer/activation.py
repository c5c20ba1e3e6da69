"""Switch the catalogue to another model, in one step, while it is being used."""

from collections.abc import Iterator

from sqlalchemy import Select, delete, exists, func, select
from sqlalchemy.orm import Session

from indexer.catalogue import Catalogue
from indexer.database import read_state
from indexer.embeddings import embedding_row
from indexer.errors import ConflictError
from indexer.registry import LoadedModel
from indexer.tables import Embedding, Spectrum, Track
from model.batching import in_batches
from model.progress import Progress, Report, quietly
from model.spectrum import COLUMN, unpack

ROWS_PER_DELETE = 500


def activate(
    catalogue: Catalogue, name: str, report: Report = quietly, replacing: int | None = None
) -> None:
    """Embed from stored features whatever the model lacks, then make it the active one.

    With `replacing`, the switch is made only if that model is still the active one.
    """
    model = catalogue.models.named(name)
    while True:
        _embed_missing(catalogue, model, report)
        catalogue.save_index(model)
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


def _embed_missing(catalogue: Catalogue, model: LoadedModel, report: Report) -> None:
    with catalogue.database.reading() as session:
        digests = {row.id: row.audio_digest for row in session.execute(_lacking(model.id))}

    def spectra() -> Iterator[Spectrum]:
        for done, track_id in enumerate(digests, 1):
            report(Progress("re-embedding", done, len(digests)))
            with catalogue.database.reading() as session:
                spectrum = session.get(Spectrum, track_id)
            if spectrum:
                yield spectrum

    for batch in in_batches(
        spectra(), lambda s: len(s.columns) // COLUMN.itemsize, catalogue.device
    ):
        analyses = model.recogniser.analyse([unpack(spectrum.columns) for spectrum in batch])
        results = dict(zip((spectrum.track_id for spectrum in batch), analyses, strict=True))
        with catalogue.database.writing() as session:
            # Meanwhile a track may have been deleted, or given other audio.
            for row in session.execute(_lacking(model.id).where(Track.id.in_(results))).all():
                if row.audio_digest == digests[row.id]:
                    session.add(embedding_row(row.id, model.id, results[row.id]))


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
