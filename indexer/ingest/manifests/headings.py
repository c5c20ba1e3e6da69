"""What the columns of a manifest mean."""

import re
from collections import defaultdict
from typing import Any

from indexer.storage.metadata import Metadata, clean_text, joined
from model.errors import SamesongError

OWN_NAMES = {
    name.replace("_", ""): name for name in ("path", *Metadata.model_fields) if name != "fields"
}
# As societies' and publishers' lists name them. The first such column counts.
OTHER_NAMES = {
    "iswc": re.compile("(work)?iswc(code|no|nr|number)?"),
    "work_title": re.compile("(work|composition)(title|name)?|titleof(the)?work"),
}
# All such columns count. One that tells a role is kept as a free field too.
WRITERS = re.compile(r"(work|song)?writers?(names?)?\d*(name)?|writtenby")
ROLES = re.compile(r"((composer|lyricist|author)s?(and)?)+(names?)?\d*(name)?|(music|lyrics)by")


def bare(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).lower()


class Columns:
    def __init__(self, header: list[str]) -> None:
        self.header = [clean_text(cell.replace("\ufeff", "")) or "" for cell in header]
        self.keys = list(map(bare, header))
        self.width = max(place for place, cell in enumerate(self.header, 1) if cell)
        self.writers = [
            p for p, k in enumerate(self.keys) if WRITERS.fullmatch(k) or ROLES.fullmatch(k)
        ]
        self.single: dict[str, int] = {}
        for place, key in enumerate(self.keys):
            name = OWN_NAMES.get(key)
            if name and name != "writers" and self.single.setdefault(name, place) != place:
                raise SamesongError(f"the column {name} stands twice")
        for name, pattern in OTHER_NAMES.items():
            if places := [place for place, key in enumerate(self.keys) if pattern.fullmatch(key)]:
                self.single.setdefault(name, places[0])
        self.free: dict[str, list[int]] = defaultdict(list)
        for place, heading in enumerate(self.header[: self.width]):
            if place not in self.single.values() and not WRITERS.fullmatch(self.keys[place]):
                self.free[heading or f"column {place + 1}"].append(place)

    @property
    def free_names(self) -> list[str]:
        return [name for name, places in self.free.items() if self.header[places[0]]]

    def read(self, row: list[str]) -> dict[str, Any]:
        """The path and the metadata in a row: nothing if it is empty, or the header again."""
        cells = [cell.strip() for cell in row] + [""] * (len(self.header) - len(row))
        if not any(cells) or list(map(bare, cells[: self.width])) == self.keys[: self.width]:
            return {}
        if any(cells[self.width :]):
            raise SamesongError("more cells than columns; is a value unquoted?")
        values = {name: cells[place] for name, place in self.single.items() if cells[place]}
        fields = {name: _text(cells, places) for name, places in self.free.items()}
        return values | {"writers": _text(cells, self.writers), "fields": fields}


def _text(cells: list[str], places: list[int]) -> str:
    return cells[places[0]] if len(places) == 1 else joined(cells[place] for place in places)
