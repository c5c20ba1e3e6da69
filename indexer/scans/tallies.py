"""A scan's finds that count, packed into one row, so that a report on a year reads few rows."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from indexer.storage.tables.scans import Find, ScanGap, Tally

# Its times are hundredths of a second, so that sums are exact. `track` is a found track's id.
COUNTED = np.dtype(
    [("find", "<i4"), ("track", "<i4"), ("start", "<i4"), ("end", "<i4"), ("is_version", "?")]
)
PER_SECOND = 100


def write_tally(session: Session, scan_id: str, gaps: Sequence[ScanGap]) -> None:
    """The finds are in order of their start, and of two with one start the longer is first."""
    in_order = Find.start_seconds, Find.end_seconds.desc(), Find.id
    finds = session.scalars(select(Find).filter_by(scan_id=scan_id).order_by(*in_order)).all()
    tally = Tally(
        scan_id=scan_id,
        finds=np.array([_counted(find) for find in finds if find.counts], COUNTED).tobytes(),
        doubtful=sum(find.status == "doubtful" for find in finds),
        unknown_seconds=sum(g.end_seconds - g.start_seconds for g in gaps if g.kind == "music"),
    )
    session.merge(tally)


def _counted(find: Find) -> tuple[int, int, int, int, bool]:
    start, end = (round(seconds * PER_SECOND) for seconds in (find.start_seconds, find.end_seconds))
    return find.id, find.found_track_id, start, end, find.relation == "version"
