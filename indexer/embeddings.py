"""Analyses and pooled CQTs, to and from their rows."""

import numpy as np
from sqlalchemy.orm import Session

from indexer.errors import NotFoundError
from indexer.tables import Embedding, Spectrum
from model.arrays import Floats
from model.recogniser import Analysis
from model.spectrum import unpack


def embedding_row(track_id: int, model_id: int, analysis: Analysis) -> Embedding:
    vectors = analysis.embeddings.astype("<f2").tobytes()
    outline = analysis.outline.pack()
    return Embedding(track_id=track_id, model_id=model_id, vectors=vectors, outline=outline)


def unpack_vectors(packed: bytes, dimensions: int) -> Floats:
    """Float16 embeddings of shape (segments, dimensions)."""
    return np.frombuffer(packed, "<f2").reshape(-1, dimensions)


def read_cqt(session: Session, track_id: int) -> Floats:
    if not (spectrum := session.get(Spectrum, track_id)):
        raise NotFoundError(f"there is no track {track_id}")
    return unpack(spectrum.columns)
