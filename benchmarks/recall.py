"""The true covers that the compressed index shortlists, and those that only exact search does.

    python benchmarks/recall.py DATASET DATA_DIR

DATA_DIR is from `large.py`, with DATASET among its music. Each work has two versions.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from indexer.catalogue import Catalogue
from indexer.ingest.finding.discovery import discover
from indexer.search.source import CatalogueSource
from indexer.storage.features import read_features
from indexer.storage.settings import Settings
from indexer.storage.tables.features import Feature
from indexer.storage.tables.tracks import Track
from model.arrays import Floats
from model.runtime.processes import tune_process
from model.signals.music.signal import Music
from model.signals.music.similarity import Embeddings, similarities
from model.signals.music.stored_cqt import column_count
from model.units import COLUMN_SECONDS

FULL_SHORTLIST = 100
ROWS_PER_BLOCK = 50


def exact_hits(session: Session, music: Music, missed: list[tuple[Floats, int]]) -> int:
    """How many of these queries' covers exact search shortlists. It stops once none can be."""

    def scores(queries: list[Floats], rows: Sequence[bytes]) -> Floats:
        tracks = [music.entries(row) for row in rows]
        return similarities(Embeddings.of(queries), Embeddings.of(tracks)).numpy()

    vectors = select(Feature.data).filter_by(kind=music.kinds[-1])
    queries = [query for query, _ in missed]
    covers = [session.scalars(vectors.filter_by(track_id=cover)).one() for _, cover in missed]
    own, ahead = scores(queries, covers).diagonal(), np.zeros(len(missed), int)
    for block in session.scalars(vectors.execution_options(yield_per=ROWS_PER_BLOCK)).partitions():
        if not len(left := np.flatnonzero(ahead <= FULL_SHORTLIST)):  # the source is one of them
            break
        ahead[left] += (scores([queries[n] for n in left], block) > own[left, None] + 1e-6).sum(1)
    return int((ahead <= FULL_SHORTLIST).sum())


def main(dataset: str, data_dir: str) -> None:
    tune_process()
    catalogue = Catalogue(Settings(data_dir=Path(data_dir), database_url=None))
    model, names = catalogue.models.active(), [f.name for f in discover([Path(dataset)]).labels]
    recogniser, music = model.recogniser, model.recogniser.music
    with catalogue.database.reading() as session:
        ids = dict(
            session.execute(select(Track.filename, Track.id).where(Track.filename.in_(names))).all()
        )
        sources = [ids[name] for name in names]
        for label, seconds in (("whole", None), ("30 s", 30)):
            missed = []
            for place, source in enumerate(sources):
                features, cover = read_features(session, source, music.kinds), sources[place ^ 1]
                if seconds:
                    start = column_count(features) * COLUMN_SECONDS / 4
                    features = recogniser.completed(
                        recogniser.cut(features, start, start + seconds)
                    )
                query = music.prepare(features)
                others = CatalogueSource(session, catalogue.indexes, left_out=source)
                if cover not in music.propose(query, others, FULL_SHORTLIST):
                    missed.append((query.shortlist.query, cover))
            more = exact_hits(session, music, missed) if missed else 0
            print(
                f"{label}: {len(names) - len(missed)} listed; exact search adds {more}", flush=True
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
