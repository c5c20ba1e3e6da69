"""A stretch of a file as a track of its own, and the digest that stands for it."""

import math
from typing import NamedTuple

SEPARATOR = "-"


class Span(NamedTuple):
    start_ms: int
    end_ms: int | None  # None for the end of the file

    @property
    def seconds(self) -> tuple[float, float]:
        return self.start_ms / 1000, math.inf if self.end_ms is None else self.end_ms / 1000


def digest_of_span(file_digest: str, span: Span | None) -> str:
    """Such as `9f…c2-20000-end`. No span is the whole file."""
    if span is None:
        return file_digest
    return SEPARATOR.join([file_digest, str(span.start_ms), str(span.end_ms or "end")])


def split_digest(digest: str) -> tuple[str, Span | None]:
    """The reverse of `digest_of_span`."""
    file_digest, *times = digest.split(SEPARATOR)
    if len(times) != 2:
        return digest, None
    return file_digest, Span(int(times[0]), None if times[1] == "end" else int(times[1]))
