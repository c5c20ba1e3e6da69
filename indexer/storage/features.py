"""Analyses and pooled CQTs, to and from their rows."""

import struct

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from indexer.storage.registry import LoadedModel
from indexer.storage.tables import Embedding, Spectrum
from model.arrays import Floats
from model.recogniser import Analysis
from model.signals.music.frames import Outline
from model.signals.music.stored_cqt import COLUMN, unpack
from model.units import COLUMNS_PER_FRAME


def embedding_row(track_id: int, model_id: int, analysis: Analysis) -> Embedding:
    vectors = analysis.embeddings.astype("<f2").tobytes()
    outline = analysis.outline.pack()
    return Embedding(track_id=track_id, model_id=model_id, vectors=vectors, outline=outline)


def unpack_vectors(packed: bytes, dimensions: int) -> Floats:
    """Float16 embeddings of shape (segments, dimensions)."""
    return np.frombuffer(packed, "<f2").reshape(-1, dimensions)


def is_sound_row(row: Embedding, model: LoadedModel, columns: int) -> bool:
    """Whether it could be that model's analysis of so many columns."""
    try:
        vectors = unpack_vectors(row.vectors, model.recogniser.embedder.dimensions)
        outline = Outline.unpack(row.outline)
    except (ValueError, struct.error):
        return False
    shape = (columns // COLUMNS_PER_FRAME, 12, model.recogniser.encoder.depth)
    fits = outline.frames.shape == shape and 0 < outline.background < np.inf
    return fits and len(vectors) > 0 and bool(abs(vectors).max() <= 1)


def read_cqt(session: Session, track_id: int) -> Floats | None:
    """None if the track is gone, or its features are damaged."""
    columns = session.scalar(select(Spectrum.columns).filter_by(track_id=track_id))
    return unpack(columns) if columns and not len(columns) % COLUMN.itemsize else None
