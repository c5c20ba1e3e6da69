"""The features of a labelled dataset, in one file that is read as it is needed."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from model.arrays import Floats, Ints
from model.errors import SamesongError
from model.runtime.files import replacing
from model.signals.music.stored_cqt import COLUMN, CQT, unpack

# A track's work, or None if it is only there to distract; and its features.
Example = tuple[str | None, Mapping[str, bytes]]

DATA_FILE, CONTENTS_FILE = "features.bin", "features.json"


@dataclass(frozen=True, eq=False)
class StoredFeatures(Mapping[str, bytes]):
    data: Ints  # the whole file
    spans: dict[str, tuple[int, int]]

    def __getitem__(self, kind: str) -> bytes:
        return self.data[slice(*self.spans[kind])].tobytes()

    def __contains__(self, kind: object) -> bool:
        return kind in self.spans

    def __iter__(self) -> Iterator[str]:
        return iter(self.spans)

    def __len__(self) -> int:
        return len(self.spans)

    def cqt(self, first_column: int = 0, columns: int | None = None) -> Floats:
        packed = self.data[slice(*self.spans[CQT])].view(COLUMN)
        return unpack(packed[first_column:][:columns])

    @property
    def columns(self) -> int:
        start, end = self.spans[CQT]
        return (end - start) // COLUMN.itemsize


@dataclass(frozen=True)
class Collection:
    tracks: list[StoredFeatures]
    work_names: list[str | None]

    @classmethod
    def write(cls, folder: Path, examples: Iterable[Example]) -> Self:
        contents = []
        with replacing(folder / DATA_FILE) as path, path.open("wb") as file:
            for work, features in examples:
                spans = {}
                for kind, data in features.items():
                    spans[kind] = file.tell(), file.tell() + len(data)
                    file.write(data)
                contents.append((work, spans))
        if not contents:
            raise SamesongError("none of the dataset's tracks could be read")
        with replacing(folder / CONTENTS_FILE) as path:
            path.write_text(json.dumps(contents))
        return cls.open(folder)

    @classmethod
    def open(cls, folder: Path) -> Self:
        works, spans = zip(*json.loads((folder / CONTENTS_FILE).read_text()), strict=True)
        data = np.asarray(np.memmap(folder / DATA_FILE, np.uint8, "r"))
        return cls([StoredFeatures(data, own) for own in spans], list(works))

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / CONTENTS_FILE).exists()

    def __len__(self) -> int:
        return len(self.tracks)

    @property
    def works(self) -> Ints:
        """A number for each track's work. A track without one is a work by itself."""
        numbers: dict[str | int, int] = {}
        keys = (place if name is None else name for place, name in enumerate(self.work_names))
        return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)

    def subset(self, tracks: list[int]) -> Self:
        return type(self)([self.tracks[t] for t in tracks], [self.work_names[t] for t in tracks])
