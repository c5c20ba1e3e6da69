"""How well covers are found through `POST /identify`, with a model as it is calibrated.

    python benchmarks/covers.py COVERS CROWD [--model NAME] [--catalogue DIR]

COVERS has a folder with two recordings for each work. The catalogue holds them and the CROWD. A
recording is deleted from it while it is asked with, whole and as excerpts. For the absent songs,
its cover is deleted too. A `--catalogue` is kept, so that a second run indexes nothing.
"""

import argparse
import io
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx2
import numpy as np
from clips import read_samples
from scipy.io import wavfile
from service import command, server, use_catalogue

from model.evaluation.trials import EXCERPT_PLACES
from model.units import SAMPLE_RATE

LENGTHS = {"30 s": 30, "10 s": 10}
EVERY_EXAMINED = 400  # a limit that no shortlist reaches

Queries = list[tuple[str, bytes]]  # each file with the name of its row


def queries_of(path: Path) -> Iterator[tuple[str, bytes]]:
    yield "whole", path.read_bytes()
    samples = read_samples(path)
    for row, seconds in LENGTHS.items():
        for place in EXCERPT_PLACES:
            excerpt = samples[int(place * len(samples)) :][: seconds * SAMPLE_RATE]
            wavfile.write(file := io.BytesIO(), SAMPLE_RATE, excerpt)
            yield row, file.getvalue()


class Examination:
    def __init__(self, client: httpx2.Client) -> None:
        self.client = client
        self.present: dict[str, list[tuple[float, bool, bool]]] = defaultdict(list)
        self.absent: dict[str, list[bool]] = defaultdict(list)

    def of_work(self, first: Path, second: Path) -> None:
        """It leaves both recordings in the catalogue."""
        ours, theirs = list(queries_of(first)), list(queries_of(second))
        self.client.delete(f"/tracks/{self._track(first)}")
        self._ask_for(cover := self._track(second), ours)
        self.client.delete(f"/tracks/{cover}")
        for row, file in ours + theirs:
            self.absent[row].append(self._identify(file, limit=1)["matched"])
        self._ask_for(self._track(first), theirs)
        self._track(second)

    def show(self) -> None:
        for row, outcomes in self.present.items():
            precision, shortlisted, accepted = np.mean(outcomes, axis=0)
            print(
                f"{row}: MAP {precision:.3f}, shortlisted {shortlisted:.1%}, accepted"
                f" {accepted:.1%}, false matches {sum(self.absent[row])} of {len(outcomes)}"
            )

    def _ask_for(self, cover: int, queries: Queries) -> None:
        for row, file in queries:
            outcome = self._outcome(cover, file) or self._outcome(cover, file, limit=EVERY_EXAMINED)
            self.present[row].append(outcome or (0, False, False))

    def _outcome(self, cover: int, file: bytes, **options: int) -> tuple[float, bool, bool] | None:
        for rank, found in enumerate(self._identify(file, **options)["candidates"], 1):
            if found["track"]["id"] == cover and found["confidence"] is not None:
                return 1 / rank, True, found["is_match"]
        return None

    def _identify(self, file: bytes, **options: int) -> Any:
        return self.client.post("/identify", params=options, files={"file": file}).json()

    def _track(self, path: Path) -> int:
        """It is added, unless the catalogue has it."""
        answer = self.client.post("/tracks", files={"file": (path.name, path.read_bytes())})
        return int(answer.json()["id"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("covers", type=Path)
    parser.add_argument("crowd", type=Path)
    parser.add_argument("--model", default="words")
    parser.add_argument("--catalogue")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        use_catalogue(options.catalogue or folder)
        if options.model == "words":
            command("pull", "models", "pull", options.model)
        command("activate", "models", "activate", options.model)
        command("index", "index", options.crowd, options.covers)
        with server() as client:
            examination = Examination(client)
            for work in sorted(path for path in options.covers.iterdir() if path.is_dir()):
                examination.of_work(*sorted(work.iterdir()))
    examination.show()


if __name__ == "__main__":
    main()
