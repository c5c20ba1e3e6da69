"""Keep the features of all signals in one table, and convert the models to format 3."""

import hashlib
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import safetensors.numpy
import sqlalchemy as sa
from alembic import context, op

revision = "0003"
down_revision = "0002"

CQT, COLUMN_BYTES = "cqt-1", 86
HEADER_BYTES, HAS_MELODY = 5, 0x80  # of the frames; the flag was on the header's last byte
TRACKS_PER_ROUND = 100


def upgrade() -> None:
    track = sa.ForeignKey("tracks.id", name=op.f("fk_features_track_id"), ondelete="CASCADE")
    features = op.create_table(
        "features",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("track_id", sa.Integer(), track, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("checksum", sa.BigInteger(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_features")),
        sa.UniqueConstraint("track_id", "kind", name=op.f("uq_features_track_id")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_features_kind"), "features", ["kind", "id"])
    _move_features(features, dict(_upgrade_models()))
    for table in ("embeddings", "spectra", "index_stamps"):
        op.drop_table(table)
    op.create_table(
        "index_stamps",
        sa.Column("token", sa.LargeBinary(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("token", name=op.f("pk_index_stamps")),
    )
    if data_dir := context.config.attributes.get("data_dir"):
        for old_index in data_dir.glob("index/model-*"):
            old_index.unlink()
    op.alter_column("pending_scans", "columns", new_column_name="features")
    for (job,) in _run("SELECT job_id FROM pending_scans").all():
        cqt = _run("SELECT features FROM pending_scans WHERE job_id = :job", job=job).scalar_one()
        bundled = safetensors.numpy.save({CQT: np.frombuffer(cqt, np.uint8)})
        _run("UPDATE pending_scans SET features = :new WHERE job_id = :job", new=bundled, job=job)


def _run(statement: str, **values: object) -> Any:
    return op.get_bind().execute(sa.text(statement), values)


def _upgrade_models() -> Iterator[tuple[int, tuple[str, str, int]]]:
    """Each model's id, the kinds of its frames and vectors, and the bytes of one vector."""
    for model_id, digest in _run("SELECT id, digest FROM models").all():
        from migrations.model_files import upgrade
        from model.checkpoints import load

        old = _run("SELECT weights FROM models WHERE id = :id", id=model_id).scalar_one()
        if hashlib.sha256(old).hexdigest() != digest:
            continue  # damaged: left as it is, for `samesong check` to name
        new = upgrade(old)
        values = {"id": model_id, "weights": new, "digest": hashlib.sha256(new).hexdigest()}
        _run("UPDATE models SET weights = :weights, digest = :digest WHERE id = :id", **values)
        music = load(new).music
        yield model_id, (*music.kinds[1:], 2 * music.dimensions)


def _move_features(features: sa.Table, models: dict[int, tuple[str, str, int]]) -> None:
    """A few tracks at a time, so that their room is used again. What is damaged is left out."""
    ids = _run("SELECT id FROM tracks ORDER BY id").scalars().all()
    for first in range(0, len(ids), TRACKS_PER_ROUND):
        some = ids[first : first + TRACKS_PER_ROUND]
        within = f"WHERE track_id BETWEEN {some[0]:d} AND {some[-1]:d}"
        spectra = _run(f'SELECT track_id, "columns" FROM spectra {within}')
        rows = {(track, CQT): cqt for track, cqt in spectra if cqt and not len(cqt) % COLUMN_BYTES}
        embeddings = _run(f"SELECT track_id, model_id, outline, vectors FROM embeddings {within}")
        for track, model_id, outline, vectors in embeddings.all():
            if model := models.get(model_id):
                frames_kind, vectors_kind, vector_bytes = model
                if frames := _with_melody(outline):
                    rows[track, frames_kind] = frames
                if any(vectors) and not len(vectors) % vector_bytes:
                    rows[track, vectors_kind] = vectors
        for table in ("spectra", "embeddings"):
            _run(f"DELETE FROM {table} {within}")
        values = [
            {"track_id": track, "kind": kind, "checksum": zlib.crc32(data, track), "data": data}
            for (track, kind), data in rows.items()
        ]
        op.bulk_insert(features, values)


def _with_melody(outline: bytes) -> bytes | None:
    """Frames of format 1 had no melody, which is the same as one of zeros."""
    if len(outline) <= HEADER_BYTES:
        return None
    flags, body = outline[HEADER_BYTES - 1], outline[HEADER_BYTES:]
    depth = flags & ~HAS_MELODY
    if depth and not flags & HAS_MELODY:
        body += bytes(len(body) // depth)
    if not depth or len(body) % (12 * (depth + 1)):
        return None
    return outline[: HEADER_BYTES - 1] + bytes([depth]) + body
