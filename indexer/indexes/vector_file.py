"""The saved index: FAISS's own format, then a stamp that says what is in it."""

import struct
import uuid
import zlib
from dataclasses import astuple, dataclass
from pathlib import Path

import faiss

from indexer.indexes.layout import Layout
from indexer.indexes.vectors import VectorIndex
from indexer.storage.database import Database
from indexer.storage.registry import LoadedModel
from indexer.storage.tables import IndexStamp
from model.runtime.files import replacing

STAMP = struct.Struct("<16sIqqqI")
CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Stamp:
    # The database knows the token of each file that was made from it. One that was restored from
    # an older backup does not, and nor does any other.
    token: bytes
    lists: int
    last_id: int
    rows: int
    size: int
    checksum: int


@dataclass(frozen=True)
class IndexFile:
    path: Path
    model: LoadedModel
    database: Database

    def stamp(self) -> Stamp | None:
        """None if the file is missing, cut off, or not of this database and model."""
        try:
            with self.path.open("rb") as file:
                size = file.seek(-STAMP.size, 2)
                stamp = Stamp(*STAMP.unpack(file.read()))
        except OSError:
            return None
        with self.database.reading() as session:
            known = session.get(IndexStamp, stamp.token)
        return stamp if known and known.model_id == self.model.id and stamp.size == size else None

    def load(self) -> VectorIndex | None:
        """None if it is damaged, too. The caller holds the lock that keeps it from changing."""
        if not (stamp := self.stamp()):
            return None
        checksum = 0
        with self.path.open("rb") as file:
            for first in range(0, stamp.size, CHUNK_BYTES):
                checksum = zlib.crc32(file.read(min(CHUNK_BYTES, stamp.size - first)), checksum)
            if checksum != stamp.checksum:
                return None
            file.seek(0)
            try:
                index = faiss.read_index(faiss.PyCallbackIOReader(file.read))
            except RuntimeError:  # written by a FAISS that this one cannot read
                return None
        return VectorIndex(self.model, Layout(stamp.lists), index, stamp.last_id, stamp.rows)

    def save(self, index: VectorIndex) -> None:
        token, checksum = uuid.uuid4().bytes, 0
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
            file.write(STAMP.pack(*astuple(Stamp(token, *counts, file.tell(), checksum))))
            with self.database.writing() as session:
                session.add(IndexStamp(token=token, model_id=self.model.id))
