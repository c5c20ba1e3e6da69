"""The pooled CQTs of a labelled dataset, in one file that is read as it is needed."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from model.arrays import Floats, Ints
from model.errors import SamesongError
from model.runtime.files import replacing
from model.signals.music.stored_cqt import COLUMN, Packed, unpack

# A track's work, or None if it is only there to distract; and its pooled CQT.
Example = tuple[str | None, Packed]

COLUMNS_FILE, TRACKS_FILE = "columns.bin", "tracks.json"


@dataclass(frozen=True)
class Features:
    columns: Packed
    spans: Ints  # (tracks, 2): first column and length
    work_names: list[str | None]

    @classmethod
    def write(cls, folder: Path, examples: Iterable[Example]) -> "Features":
        tracks = []
        with replacing(folder / COLUMNS_FILE) as path, path.open("wb") as file:
            for work, cqt in examples:
                file.write(cqt.tobytes())
                tracks.append((work, len(cqt)))
        if not tracks:
            raise SamesongError("none of the dataset's tracks could be read")
        with replacing(folder / TRACKS_FILE) as path:
            path.write_text(json.dumps(tracks))
        return cls.open(folder)

    @classmethod
    def open(cls, folder: Path) -> "Features":
        works, lengths = zip(*json.loads((folder / TRACKS_FILE).read_text()), strict=True)
        spans = np.stack([np.cumsum(lengths) - lengths, lengths], axis=1)
        return cls(np.memmap(folder / COLUMNS_FILE, COLUMN, "r"), spans, list(works))

    @staticmethod
    def exist(folder: Path) -> bool:
        return (folder / TRACKS_FILE).exists()

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def works(self) -> Ints:
        """A number for each track's work. A track without one is a work by itself."""
        numbers: dict[str | int, int] = {}
        keys = (place if name is None else name for place, name in enumerate(self.work_names))
        return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)

    def cqt(self, track: int, first_column: int = 0, columns: int | None = None) -> Floats:
        start, length = self.spans[track]
        return unpack(self.columns[start : start + length][first_column:][:columns])

    def subset(self, tracks: list[int]) -> "Features":
        return Features(self.columns, self.spans[tracks], [self.work_names[t] for t in tracks])
