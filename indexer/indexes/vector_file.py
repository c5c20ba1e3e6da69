"""The saved vector index: FAISS's own format, then a stamp that says what is in it."""

import mmap
import struct
import zlib
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import faiss

from indexer.indexes.stamps import known_tokens, new_token
from indexer.indexes.vectors import VectorIndex
from indexer.storage.database import Database
from model.runtime.files import replacing

STAMP = struct.Struct("<16sIqqqI")


@dataclass(frozen=True)
class Stamp:
    token: bytes
    lists: int
    last_id: int
    rows: int
    size: int
    checksum: int


@dataclass(frozen=True)
class VectorFile:
    path: Path
    kind: str
    database: Database

    def stamp(self) -> Stamp | None:
        """None if the file is missing, cut off, or not of this database and kind."""
        try:
            with self.path.open("rb") as file:
                size = file.seek(-STAMP.size, 2)
                stamp = Stamp(*STAMP.unpack(file.read()))
        except OSError:
            return None
        is_ours = known_tokens(self.database, self.kind, [stamp.token])
        return stamp if is_ours and stamp.size == size else None

    def load(self) -> tuple[Any, Stamp] | None:
        """None if it is damaged, too. The caller holds the lock that keeps it from changing."""
        if not (stamp := self.stamp()):
            return None
        with self.path.open("rb") as file:
            with mmap.mmap(file.fileno(), stamp.size, access=mmap.ACCESS_READ) as content:
                if zlib.crc32(content) != stamp.checksum:
                    return None
            try:
                return faiss.read_index(faiss.PyCallbackIOReader(file.read)), stamp
            except RuntimeError:  # written by a FAISS that this one cannot read
                return None

    def save(self, index: VectorIndex) -> None:
        checksum = 0
        for left_by_a_crash in self.path.parent.glob(f"{self.path.name}.*.partial"):
            left_by_a_crash.unlink()
        with replacing(self.path) as path, path.open("wb") as file:

            def write(chunk: bytes) -> int:
                nonlocal checksum
                checksum = zlib.crc32(chunk, checksum)
                return file.write(chunk)

            with index.unchanging():
                index.write(write)
                counts = index.layout.lists, index.last_id, index.rows
            token = new_token(self.database, self.kind)
            file.write(STAMP.pack(*astuple(Stamp(token, *counts, file.tell(), checksum))))
