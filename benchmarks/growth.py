"""False matches as a catalogue grows, and what knowing a work's versions adds.

    python benchmarks/growth.py FOLDER

All songs are generated, and kept in FOLDER. They draw on a small stock of chord loops, so they
are harder to tell apart than real ones.
"""

import sys
from pathlib import Path

import numpy as np
from recognition import HEADER, describe
from songs import COVERED_WORKS, VERSIONS, generated_songs
from trials import Collection

from model.checkpoints import load_bundled

SIZES = (5, 50, 500, 5600)
CLIP_SECONDS = 20


def main(folder: str) -> None:
    collection = Collection(load_bundled(), generated_songs(Path(folder)))
    covers = np.arange(COVERED_WORKS * VERSIONS).reshape(-1, VERSIONS)
    others = np.arange(covers.size, len(collection.tracks))
    rng = np.random.default_rng(0)
    print(HEADER)
    for size in SIZES:
        hearings = [
            collection.ask(source, among=[work[-1], *rng.permutation(others)[: size - 1]])
            for work in covers
            for source in work[:-1]
        ]
        print(describe(f"whole, among {size}", hearings), flush=True)
    for labelled in (False, True):
        hearings = [collection.ask(work[0], CLIP_SECONDS, labelled=labelled) for work in covers]
        name = f"{CLIP_SECONDS} s, three versions{' with one work_id' * labelled}"
        print(describe(name, hearings), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
