"""What each find adds to its work. Works are looked up now, so later assignments count."""

import datetime as dt
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from indexer.scans.records import Period
from indexer.scans.tallies import COUNTED
from indexer.scans.usage.reading import ROWS_PER_READ, TRACKS_WORK
from indexer.storage.tables.scans import Find, FoundTrack, Scan, Tally
from model.arrays import Ints

SCANS_PER_BATCH = 200


@dataclass(frozen=True)
class Accounts:
    """Numbers for what finds count for: the works by their ids, and then the tracks without one."""

    work_ids: list[str]
    of_tracks: Ints  # by a found track's id
    corrected: Ints  # the ids of the finds that a reviewer has given a work, in order
    of_corrected: Ints

    @classmethod
    def read(cls, session: Session) -> Self:
        run = session.connection().execute
        found = select(FoundTrack.id, TRACKS_WORK).outerjoin(FoundTrack.track)
        tracks = dict(iter(run(found.execution_options(yield_per=ROWS_PER_READ))))
        finds = sorted(run(select(Find.id, Find.work_id).where(Find.work_id > "")))
        work_ids = sorted(set(filter(None, [*tracks.values(), *(work for _, work in finds)])))
        numbers = {work: number for number, work in enumerate(work_ids)}
        of_tracks = np.zeros(max(tracks, default=0) + 1, int)
        of_tracks[list(tracks)] = [numbers.get(w, len(numbers) + n) for n, w in tracks.items()]
        corrected = np.array([(find, numbers[work]) for find, work in finds], int).reshape(-1, 2)
        return cls(work_ids, of_tracks, *corrected.T.copy())

    def __len__(self) -> int:
        return len(self.work_ids) + len(self.of_tracks)

    def of(self, finds: NDArray[Any]) -> Ints:
        accounts = self.of_tracks[finds["track"]]
        places = np.searchsorted(self.corrected, finds["find"])
        is_corrected = np.append(self.corrected, 0)[places] == finds["find"]
        accounts[is_corrected] = self.of_corrected[places[is_corrected]]
        return accounts

    def work_id(self, account: int) -> str | None:
        return self.work_ids[account] if account < len(self.work_ids) else None


@dataclass(frozen=True)
class Batch:
    """The finds that count in some scans, by date, scan and start."""

    label: str  # of their period
    finds: NDArray[Any]  # of `COUNTED`
    scans: Ints  # each one's, counted from 0
    accounts: Ints

    def added(self) -> tuple[Ints, Ints]:
        """The plays and the time that each adds: only what no earlier find of its work holds.

        It is a play if that is more than half of it.
        """
        groups = self.scans * (self.accounts.max(initial=0) + 1) + self.accounts
        order = groups.argsort(kind="stable")
        # Each group is moved past all before it, so that one running maximum serves them all.
        shifts = np.cumsum(np.diff(groups[order], prepend=-1) > 0) << 32
        starts, ends = (self.finds[edge][order] + shifts for edge in ("start", "end"))
        held = np.append(0, np.maximum.accumulate(ends)[:-1])
        times = np.empty_like(ends)
        times[order] = (ends - np.maximum(starts, held)).clip(0)
        return (2 * times > self.finds["end"] - self.finds["start"]).astype(int), times


def batches(
    session: Session,
    period: Period,
    accounts: Accounts,
    label_of: Callable[[dt.date], str] = lambda _: "",
) -> Iterator[Batch]:
    tallies = select(Scan.date, Tally.finds).join_from(Scan, Tally).where(period.holds())
    tallies = tallies.order_by(Scan.date, Scan.name, Scan.id)
    rows = session.connection().execute(tallies.execution_options(yield_per=SCANS_PER_BATCH))
    for label, scans in groupby(rows, lambda row: label_of(row[0])):
        while packed := [data for _, data in islice(scans, SCANS_PER_BATCH)]:
            finds = np.frombuffer(b"".join(packed), COUNTED)
            counts = [len(data) // COUNTED.itemsize for data in packed]
            yield Batch(label, finds, np.repeat(range(len(packed)), counts), accounts.of(finds))
