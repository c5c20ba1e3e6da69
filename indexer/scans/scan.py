"""Turn a concert, a medley or a broadcast into a timeline of the works that are played."""

from collections.abc import Iterator
from dataclasses import replace

from sqlalchemy.orm import Session

from indexer.catalogue import Catalogue
from indexer.scans.results import Timeline
from indexer.scans.timeline import gaps, timeline
from indexer.search.queries import Candidate, candidates_of
from indexer.search.source import CatalogueSource
from model.features import Features
from model.matching.gaps import gaps_between
from model.runtime.progress import Progress, Report, quietly
from model.signals.music.stored_cqt import column_count
from model.units import COLUMN_SECONDS, FRAME_SECONDS

# Short windows find the pieces of a medley, and long ones a distant cover. They overlap by half.
WINDOW_SECONDS = (45, 150)
# What is left between the matches is often one whole song, which is the strongest query.
GAP_SECONDS = (15, 600)
WINDOW_RERANK, GAP_RERANK = 20, 100
CANDIDATES_PER_WINDOW = 2


def scan(catalogue: Catalogue, features: Features, report: Report = quietly) -> Timeline:
    """`features` are a query's, as extracted. A track may be matched more than once."""
    seconds = column_count(features) * COLUMN_SECONDS
    with catalogue.database.reading() as session:
        scanner = _Scanner(catalogue, session, features)
        windows = sorted({w for length in WINDOW_SECONDS for w in _windows(seconds, length)})
        found = []
        for done, window in enumerate(windows, 1):
            found += scanner.matches(*window, WINDOW_RERANK)
            report(Progress("scanning", done, len(windows)))
        for start, end in gaps(timeline(found), seconds):
            if GAP_SECONDS[0] <= end - start <= GAP_SECONDS[1]:
                found += scanner.matches(start, end, GAP_RERANK)
    matches, contents = timeline(found), scanner.model.recogniser.music.contents(scanner.features)
    played = [m.verdict.alignment for m in matches if m.verdict.alignment]
    spans = [(found.query_start_seconds, found.query_end_seconds) for found in played]
    return Timeline(scanner.model.name, seconds, matches, gaps_between(spans, seconds, contents))


def _windows(seconds: float, length: float) -> Iterator[tuple[float, float]]:
    last = max(seconds - length, 0)
    hops = -int(-last // (length / 2))
    for hop in range(hops + 1):
        start = last * hop / max(hops, 1)
        yield start, min(start + length, seconds)


class _Scanner:
    def __init__(self, catalogue: Catalogue, session: Session, features: Features) -> None:
        self.session, self.features = session, dict(features)
        self.model = catalogue.models.active()
        self.source = CatalogueSource(session, catalogue.indexes)
        self.model.recogniser.encode([self.features])

    def matches(self, start_seconds: float, end_seconds: float, rerank: int) -> list[Candidate]:
        start, end = (
            round(s / FRAME_SECONDS) * FRAME_SECONDS for s in (start_seconds, end_seconds)
        )
        recogniser = self.model.recogniser
        window = recogniser.completed(recogniser.cut(self.features, start, end))
        findings = recogniser.matcher(window, self.source).run(CANDIDATES_PER_WINDOW, rerank, True)
        return [
            Candidate(found.track, replace(found.verdict, alignment=alignment.later(start)))
            for found in candidates_of(self.session, findings, end - start)
            if (alignment := found.verdict.alignment)
        ]
