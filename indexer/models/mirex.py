"""The input lists and the output matrix of MIREX cover song identification."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from indexer.ingest.finding.discovery import canonical
from indexer.models.datasets import Dataset
from model.errors import SamesongError
from model.evaluation.collection import Collection
from model.evaluation.ranking import Ranker
from model.recogniser import Recogniser
from model.runtime.files import read_text, replacing
from model.runtime.progress import Progress, Report

UNREADABLE_DISTANCE = 9.0  # further than any score can put a track


@dataclass(frozen=True)
class Lists:
    lines: list[str]  # the collection, as it was written
    files: list[Path]
    queries: list[int]  # places in the collection

    @classmethod
    def read(cls, collection: Path, queries: Path) -> Lists:
        lines = _lines(collection)
        files = [canonical(Path(line)) for line in lines]
        places = {file: place for place, file in reversed(list(enumerate(files)))}
        asked = _lines(queries)
        for line in asked:
            if canonical(Path(line)) not in places:
                raise SamesongError(f"the query {line} is not in the collection")
        return cls(lines, files, [places[canonical(Path(line))] for line in asked])

    def dataset(self) -> Dataset:
        """Each file is its own work, by which it is found again among those that could be read."""
        return Dataset({file: str(file) for file in self.files})


def write_matrix(
    output: Path,
    title: str,
    lists: Lists,
    collection: Collection,
    recogniser: Recogniser,
    rerank: int | None,
    report: Report,
) -> None:
    numbers = {name: number for number, name in enumerate(collection.work_names)}
    tracks = np.array([numbers.get(str(file), -1) for file in lists.files])
    asked = tracks[lists.queries]
    scores = Ranker(recogniser, collection, rerank, report).scores(asked[asked >= 0])
    with replacing(output, private=False) as path, path.open("w", encoding="utf-8") as file:
        print(title, file=file)
        for number, line in enumerate(lists.lines, 1):
            print(number, line, sep="\t", file=file)
        print("Q/R", *range(1, len(tracks) + 1), sep="\t", file=file)
        for done, place in enumerate(lists.queries, 1):
            distances = np.full(len(tracks), UNREADABLE_DISTANCE)
            if tracks[place] >= 0:
                distances[tracks >= 0] = (1 - next(scores)[tracks[tracks >= 0]]).clip(0)
                distances[tracks == tracks[place]] = 0
            print(place + 1, *(f"{value:.6f}" for value in distances), sep="\t", file=file)
            report(Progress("ranking", done, len(lists.queries)))


def _lines(path: Path) -> list[str]:
    if not (lines := [line.strip() for line in read_text(path).split("\n") if line.strip()]):
        raise SamesongError(f"{path} lists no files")
    return lines
