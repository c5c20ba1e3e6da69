"""How many of the true covers that exact search shortlists does the compressed index keep?

    python benchmarks/recall.py DATASET DATA_DIR

DATA_DIR is from `large.py`, with DATASET among its music. Each work has two versions.
"""

import sys
from pathlib import Path

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from indexer.catalogue import Catalogue
from indexer.discovery import discover
from indexer.embeddings import read_cqt, unpack_vectors
from indexer.settings import Settings
from indexer.shortlist import Shortlister
from indexer.tables import Embedding, Track
from model.arrays import Floats, Ints
from model.processes import tune_process
from model.similarity import Recordings, similarities
from model.units import COLUMN_SECONDS
from model.verdict import FULL_SHORTLIST

ROWS_PER_BLOCK = 50


def exact_ranks(session: Session, queries: list[Floats], covers: list[int]) -> Ints:
    """How many tracks of the whole catalogue beat each query's cover."""
    dimensions, asked = queries[0].shape[1], Recordings.of(queries)

    def scores(rows: list[bytes]) -> Floats:
        return similarities(
            asked, Recordings.of([unpack_vectors(r, dimensions) for r in rows])
        ).numpy()

    vectors = select(Embedding.vectors)
    own = scores([session.scalars(vectors.filter_by(track_id=n)).one() for n in covers]).diagonal()
    blocks = session.scalars(vectors.execution_options(yield_per=ROWS_PER_BLOCK)).partitions()
    return sum((scores(list(block)) > own[:, None] + 1e-6).sum(1) for block in blocks)


def main(dataset: str, data_dir: str) -> None:
    tune_process()
    catalogue = Catalogue(Settings(data_dir=Path(data_dir), database_url=None))
    model, names = catalogue.models.active(), [f.name for f in discover([Path(dataset)]).labels]
    index = catalogue.indexes.current(model)
    with catalogue.database.reading() as session:
        ids = dict(
            session.execute(select(Track.filename, Track.id).where(Track.filename.in_(names))).all()
        )
        sources = [ids[name] for name in names] * 2
        covers = [sources[place ^ 1] for place in range(len(sources))]
        cqts = [read_cqt(session, source) for source in sources[: len(names)]]
        cqts += [cqt[len(cqt) // 4 :][: round(30 / COLUMN_SECONDS)] for cqt in cqts]
        queries = [model.recogniser.embed([cqt])[0] for cqt in cqts]
        listed = (
            exact_ranks(session, queries, covers) <= FULL_SHORTLIST
        )  # the source is one of them
        kept = [
            cover in Shortlister(model, session, query, source).nearest(index, FULL_SHORTLIST)
            for query, source, cover in zip(queries, sources, covers, strict=True)
        ]
    for name, exact, both in zip(
        ("whole", "30 s"), *np.reshape([listed, listed & kept], (2, 2, -1)), strict=True
    ):
        print(f"{name}: exact search lists {exact.sum()} of {len(exact)}; the index {both.sum()}")


if __name__ == "__main__":
    main(*sys.argv[1:])
