"""Switch the catalogue to another model, in one step, while it is being used."""

from indexer.catalogue import Catalogue
from indexer.errors import ConflictError
from indexer.ingest.backfill import backfill
from indexer.storage.database import read_state
from indexer.storage.features import delete_some, stored_kinds, tracks_lacking
from model.runtime.progress import Progress, Report, quietly


def activate(
    catalogue: Catalogue, name: str, report: Report = quietly, replacing: int | None = None
) -> int:
    """Compute whatever features the model lacks, then make it the active one.

    Returns how many tracks lack some, because their files are gone. With `replacing`, the switch
    is made only if that model is still the active one.
    """
    model = catalogue.models.named(name)
    recogniser, incomplete = model.recogniser, set[int]()
    while True:
        before, incomplete = incomplete, backfill(catalogue, recogniser, report)
        catalogue.indexes.tend(recogniser.signals, report)
        with catalogue.database.writing() as session:
            state = read_state(session)
            previous = state.active_model_id or model.id
            if previous != model.id and replacing not in (None, previous):
                raise ConflictError("another model was activated meanwhile, and stays active")
            # No track can be added while this transaction lasts, so none is left out. One that
            # two rounds could not complete was not just changed in between.
            lacking = tracks_lacking(session, recogniser.kinds)
            if (before & incomplete).issuperset(lacking):
                if damaged := tracks_lacking(session, recogniser.music.kinds):
                    cause = f"track {damaged[0]} has damaged features; run `samesong check`"
                    raise ConflictError(cause)
                report(Progress("switching", 1, 1))  # the last moment at which to be cancelled
                state.active_model_id = model.id
                break
    if previous != model.id:
        _drop_others(catalogue, model.id, previous)
    return len(lacking)


def _drop_others(catalogue: Catalogue, active_id: int, previous_id: int) -> None:
    """Only the model before keeps its features, which makes a rollback immediate."""
    with catalogue.database.reading() as session:
        unused = stored_kinds(session)
    for model_id in (previous_id, active_id):
        unused -= set(catalogue.models.load(model_id).recogniser.kinds)
    for kind in unused:
        catalogue.indexes.drop(kind)
        is_left = True
        while is_left:
            with catalogue.database.writing() as session:
                is_left = read_state(session).active_model_id == active_id
                is_left = is_left and delete_some(session, kind)
