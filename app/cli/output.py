"""Where a command's table goes."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from model.runtime.files import replacing


@contextmanager
def writing_csv(out: Path | None) -> Iterator[TextIO]:
    """The file, which appears only when it is whole; or else the standard output."""
    if out is None:
        yield sys.stdout
        return
    with (
        replacing(out, private=False) as path,
        path.open("w", encoding="utf-8", newline="") as file,
    ):
        yield file
