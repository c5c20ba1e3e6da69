"""Read the text files of users, and write ours so that a crash never leaves a part of one."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from model.errors import SamesongError


@contextmanager
def beside(path: Path) -> Iterator[Path]:
    """Give a temporary path next to `path`, and remove whatever is there afterwards."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield partial
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path, which becomes `path` if the block succeeds."""
    with beside(path) as partial:
        yield partial
        partial.replace(path)


def read_text(path: Path) -> str:
    """UTF-8, with or without a byte-order mark, and with any kind of line ending."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SamesongError(f"{path.name}: not UTF-8 text; save it as UTF-8") from None
