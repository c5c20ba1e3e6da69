"""A scan's features and its listening copy, in parts that suit any database and any range."""

from collections.abc import Collection, Iterator, Mapping

from sqlalchemy import delete, func, insert, select
from sqlalchemy.orm import Session

from indexer.errors import GoneError
from indexer.storage.database import Database
from indexer.storage.tables.scans import ScanFeature
from model.audio.listening import LISTENING_COPY
from model.features import Features

PART_BYTES = 1 << 20  # stored parts have this length


def write_scan_features(session: Session, scan_id: str, features: Mapping[str, bytes]) -> None:
    """They replace those of the same kinds."""
    for kind, data in features.items():
        session.execute(delete(ScanFeature).filter_by(scan_id=scan_id, kind=kind))
        for part, start in enumerate(range(0, max(len(data), 1), PART_BYTES)):
            values = {"kind": kind, "part": part, "data": data[start : start + PART_BYTES]}
            session.execute(insert(ScanFeature).values(scan_id=scan_id, **values))


def read_scan_features(session: Session, scan_id: str, kinds: Collection[str]) -> Features:
    """Those of the kinds that it has."""
    parts = select(ScanFeature.data).filter_by(scan_id=scan_id).order_by(ScanFeature.part)
    found = ((kind, session.scalars(parts.filter_by(kind=kind)).all()) for kind in kinds)
    return {kind: b"".join(data) for kind, data in found if data}


def delete_scan_features(session: Session, scan_id: str) -> None:
    session.execute(delete(ScanFeature).filter_by(scan_id=scan_id))


def listening_size(session: Session, scan_id: str) -> int:
    size = select(func.sum(func.length(ScanFeature.data)))
    if not (total := session.scalar(size.filter_by(scan_id=scan_id, kind=LISTENING_COPY))):
        raise GoneError("no sound was kept of this scan")
    return total


def listening_bytes(database: Database, scan_id: str, start: int, end: int) -> Iterator[bytes]:
    """No transaction stays open while a listener takes its time."""
    for part in range(start // PART_BYTES, (end - 1) // PART_BYTES + 1):
        with database.reading() as session:
            row = session.get(ScanFeature, (scan_id, LISTENING_COPY, part))
        if row:
            yield row.data[max(start - part * PART_BYTES, 0) : end - part * PART_BYTES]
