"""Let a file hold several tracks, remember where a track was lost, and list the uploads."""

import os
from collections import defaultdict

import sqlalchemy as sa
from alembic import context, op

revision = "0006"
down_revision = "0005"

KEPT = "path, track_id, size, modified_ns, labels"


def upgrade() -> None:
    files = _rebuild_files()
    uploads = op.create_table(
        "uploads",
        sa.Column("track_id", sa.Integer(), _track("uploads"), nullable=False),
        sa.Column("is_damaged", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.PrimaryKeyConstraint("track_id", name=op.f("pk_uploads")),
    )
    op.create_table(
        "outdated_labels",
        sa.Column("path", sa.LargeBinary(), nullable=False),
        sa.Column("audio_digest", sa.Text(), nullable=False),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("path", name=op.f("pk_outdated_labels")),
    )
    _sort_out_tracks(files, uploads)
    _forget_lost_ids(files)


def _track(table: str) -> sa.ForeignKey:
    return sa.ForeignKey("tracks.id", name=op.f(f"fk_{table}_track_id"), ondelete="CASCADE")


def _rebuild_files() -> sa.Table:
    op.execute(f"CREATE TABLE old_files AS SELECT {KEPT} FROM files")
    op.drop_table("files")
    files = op.create_table(
        "files",
        sa.Column("path", sa.LargeBinary(), nullable=False),
        sa.Column("track_id", sa.Integer(), _track("files"), nullable=False),
        sa.Column("is_former", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("is_damaged", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("modified_ns", sa.BigInteger(), nullable=False),
        sa.Column("inode", sa.BigInteger(), nullable=True),
        sa.Column("changed_ns", sa.BigInteger(), nullable=True),
        sa.Column("probe", sa.BigInteger(), nullable=True),
        sa.Column("sheets_stamp", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("sheet_checksum", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("path", "track_id", name=op.f("pk_files")),
    )
    op.execute(f"INSERT INTO files ({KEPT}) SELECT {KEPT} FROM old_files")
    op.drop_table("old_files")
    op.create_index(op.f("ix_files_track_id"), "files", ["track_id"])
    return files


def _sort_out_tracks(files: sa.Table, uploads: sa.Table) -> None:
    """A track with no file was uploaded, or another track's file was moved onto its own.

    Uploads are not always kept, so the second is assumed only if one file has the track's name.
    """
    bind, data_dir = op.get_bind(), context.config.attributes.get("data_dir")
    kept = {path.name for path in data_dir.glob("uploads/*")} if data_dir else set()
    has_file = "EXISTS (SELECT 1 FROM files WHERE files.track_id = tracks.id)"
    tracks = bind.execute(sa.text(f"SELECT id, audio_digest, filename, {has_file} FROM tracks"))
    uploaded, homeless = [], {}
    for track_id, digest, filename, is_in_file in tracks:
        if digest in kept:
            uploaded.append(track_id)
        elif not is_in_file:
            homeless[track_id] = filename
    named: dict[str, list[bytes]] = {filename: [] for filename in homeless.values()}
    for path in bind.scalars(sa.select(files.c.path)).all() if homeless else ():
        named.get(os.path.basename(os.fsdecode(path)), []).append(path)
    lost = {track: named[name][0] for track, name in homeless.items() if len(named[name]) == 1}
    former = {"is_former": True, "size": 0, "modified_ns": 0, "labels": {}}
    op.bulk_insert(files, [former | {"path": path, "track_id": t} for t, path in lost.items()])
    op.bulk_insert(uploads, [{"track_id": t} for t in [*uploaded, *homeless.keys() - lost.keys()]])


def _forget_lost_ids(files: sa.Table) -> None:
    """Of copies that were given different external ids, only the last kept its own. The others
    now count as not yet given theirs, so that the manifest's next run makes them tracks."""
    bind, copies = op.get_bind(), defaultdict(list)
    tracks = sa.table("tracks", sa.column("id"), sa.column("external_id"))
    shared = sa.select(files.c.track_id).group_by(files.c.track_id).having(sa.func.count() > 1)
    rows = sa.select(files.c.path, files.c.labels, tracks).where(files.c.track_id == tracks.c.id)
    for row in bind.execute(rows.where(tracks.c.id.in_(shared))):
        if "external_id" in row.labels:
            copies[row.id].append(row)
    for own in copies.values():
        if len({row.labels["external_id"] for row in own}) > 1:
            for row in (row for row in own if row.labels["external_id"] != row.external_id):
                labels = {name: v for name, v in row.labels.items() if name != "external_id"}
                this = files.update().filter_by(path=row.path, track_id=row.id)
                bind.execute(this.values(labels=labels))
