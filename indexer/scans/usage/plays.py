"""The table of plays: the finds that count, each with what it adds to its work."""

from collections.abc import Iterator

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from indexer.scans.records import Period
from indexer.scans.tallies import PER_SECOND
from indexer.scans.usage import reading
from indexer.scans.usage.counting import Accounts, Batch, batches
from indexer.scans.usage.reading import (
    IS_DELETED,
    ROWS_PER_READ,
    TRACKS_FIELDS,
    TRACKS_WORK,
    Page,
    Row,
    of_track,
)
from indexer.storage.tables.scans import Find, FoundTrack, Scan
from model.arrays import Ints

_WHEN = {
    "date": Scan.date,
    "scan_name": Scan.name,
    "start_seconds": Find.start_seconds,
    "end_seconds": Find.end_seconds,
}
_WHAT = {
    "work_id": func.coalesce(Find.work_id, TRACKS_WORK),
    **{name: of_track(name) for name in ("title", "artist", "isrc", "external_id")},
    "relation": Find.relation,
    "status": Find.status,
    "track_id": FoundTrack.former_id,
    "deleted": IS_DELETED,
    "find_id": Find.id,
    "scan_id": Find.scan_id,
    "fields": TRACKS_FIELDS,
}
COLUMNS = (*_WHEN, "plays", "seconds", *_WHAT)


def rows(session: Session, period: Period) -> Iterator[Row]:
    for batch in batches(session, period, Accounts.read(session)):
        yield from _described(session, batch, np.arange(len(batch.finds)))


def page(
    session: Session,
    period: Period,
    work_id: str | None,
    track_id: int | None,
    limit: int,
    offset: int,
) -> Page:
    """`track_id` is of a track without a work."""
    accounts, items, total = Accounts.read(session), list[Row](), 0
    is_wanted = np.ones(len(accounts), bool)
    if work_id is not None:
        is_wanted &= [accounts.work_id(account) == work_id for account in range(len(accounts))]
    if track_id is not None:
        found = session.scalars(select(FoundTrack.id).filter_by(former_id=track_id)).all()
        is_wanted &= np.isin(np.arange(len(accounts)) - len(accounts.work_ids), found)
    for batch in batches(session, period, accounts):
        places = np.flatnonzero(is_wanted[batch.accounts])
        if len(shown := places[max(offset - total, 0) :][: limit - len(items)]):
            items += _described(session, batch, shown)
        total += len(places)
    return Page.of(COLUMNS, items, total)


def field_names(session: Session) -> list[str]:
    fields = select(TRACKS_FIELDS).select_from(FoundTrack).outerjoin(FoundTrack.track)
    return reading.field_names(session, fields)


def _described(session: Session, batch: Batch, places: Ints) -> Iterator[Row]:
    finds = select(Find.id, *_WHEN.values(), *_WHAT.values()).join(Find.scan)
    finds = finds.join(Find.found_track).outerjoin(FoundTrack.track)
    added, middle = np.column_stack([batch.finds["find"], *batch.added()])[places], len(_WHEN) + 1
    for first in range(0, len(added), ROWS_PER_READ):
        part = added[first : first + ROWS_PER_READ].tolist()
        read = session.connection().execute(finds.where(Find.id.in_([row[0] for row in part])))
        found = {row[0]: row for row in read.all()}
        for find, plays, time in part:
            yield *found[find][1:middle], plays, time / PER_SECOND, *found[find][middle:]
