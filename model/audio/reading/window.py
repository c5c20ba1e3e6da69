"""Show a reader parts of a file as if they were a file. The file itself is never written to."""

import io
import os
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import BinaryIO

from model.errors import AudioError

SEARCH_BYTES = 1 << 20


class Window(io.RawIOBase):
    """Keeps a position of its own, so several can share a file."""

    def __init__(
        self, file: "BinaryIO | Window", pieces: Sequence[range | bytes] | None = None
    ) -> None:
        """A piece is a range of the file, or bytes of its own. The default is the whole file."""
        self._file = file
        self._pieces = [range(file.seek(0, os.SEEK_END))] if pieces is None else pieces
        self._starts = [0, *accumulate(map(len, self._pieces))]
        self.size = self._starts[-1]
        self._position = 0

    def part(self, start: int, end: int) -> "Window":
        return Window(self, [range(start, end)])

    def patched(self, patches: dict[int, bytes]) -> "Window":
        """With other bytes at these positions."""
        pieces: list[range | bytes] = []
        done = 0
        for position, patch in sorted(patches.items()):
            pieces += [range(done, position), patch]
            done = position + len(patch)
        return Window(self, [*pieces, range(done, self.size)])

    def at(self, position: int, count: int) -> bytes:
        """Fewer than `count` bytes only at the end."""
        found = []
        end = min(position + count, self.size)
        while position < end:
            number = bisect_right(self._starts, position) - 1
            start = self._starts[number]
            piece = self._pieces[number][position - start : end - start]
            found.append(piece if isinstance(piece, bytes) else self._read(piece))
            position += len(piece)
        return b"".join(found)

    def find_all(self, mark: bytes, start: int = 0) -> Iterator[int]:
        for first in range(start, self.size, SEARCH_BYTES):
            content, place = self.at(first, SEARCH_BYTES + len(mark) - 1), -1
            while (place := content.find(mark, place + 1)) >= 0:
                yield first + place

    def unpadded_size(self) -> int:
        """Without the zeros at its end."""
        end, count = self.size, 64
        while end:
            first = max(end - count, 0)
            if kept := len(self.at(first, end - first).rstrip(b"\0")):
                return first + kept
            end, count = first, SEARCH_BYTES
        return 0

    def read(self, size: int = -1) -> bytes:
        content = self.at(self._position, self.size if size < 0 else size)
        self._position += len(content)
        return content

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self.size)[whence], 0)
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def _read(self, piece: range) -> bytes:
        try:
            self._file.seek(piece.start)
            return self._file.read(len(piece))
        except OSError as error:
            raise AudioError(f"cannot be read: {error.strerror}") from error
