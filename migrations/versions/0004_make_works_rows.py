"""Make a row for every work, give tracks free fields and a codec, and date the groupings."""

import sqlalchemy as sa
from alembic import op

from indexer.storage.metadata import search_text

revision = "0004"
down_revision = "0003"

SEARCHED = "external_id, title, artist, album, year, isrc, filename"


def upgrade() -> None:
    works = op.create_table(
        "works",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=True),
        sa.Column("iswc", sa.Text(), nullable=True),
        sa.Column("bare_iswc", sa.Text(), nullable=True),
        sa.Column("writers", sa.Text(), nullable=True),
        sa.Column("fields", sa.JSON(), server_default="{}", nullable=False),
        sa.Column("search_text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_works")),
    )
    op.create_index(op.f("ix_works_bare_iswc"), "works", ["bare_iswc"])
    named = sa.text("SELECT DISTINCT work_id FROM tracks WHERE work_id IS NOT NULL")
    names = op.get_bind().scalars(named)
    op.bulk_insert(works, [{"id": name, "search_text": search_text(name)} for name in names])
    _refer_to_works()
    op.add_column("tracks", sa.Column("codec", sa.Text(), nullable=True))
    op.add_column("tracks", sa.Column("bit_rate", sa.Integer(), nullable=True))
    op.add_column("tracks", sa.Column("fields", sa.JSON(), server_default="{}", nullable=False))
    op.add_column("tracks", sa.Column("credits", sa.JSON(), server_default="{}", nullable=False))
    _fold_again()
    _date_groupings()


def _refer_to_works() -> None:
    """SQLite adds a foreign key only with a new column. Alembic would rebuild the table instead,
    and dropping the old one would delete every track's features, files and labels with it."""
    op.drop_index(op.f("ix_tracks_work_id"), "tracks")
    op.alter_column("tracks", "work_id", new_column_name="old_work_id")
    op.execute(
        "ALTER TABLE tracks ADD COLUMN work_id TEXT"
        " CONSTRAINT fk_tracks_work_id REFERENCES works (id)"
    )
    op.execute("UPDATE tracks SET work_id = old_work_id WHERE old_work_id IS NOT NULL")
    op.drop_column("tracks", "old_work_id")
    op.create_index(op.f("ix_tracks_work_id"), "tracks", ["work_id"])


def _fold_again() -> None:
    """A work's id is searched in the work's own row, and ø is now found as o."""
    rows = op.get_bind().execute(sa.text(f"SELECT id, search_text, {SEARCHED} FROM tracks"))
    changed = [
        {"id": track_id, "text": text}
        for track_id, old, *values in rows
        if (text := search_text(*values)).split() != old.split()
    ]
    if changed:
        update = sa.text("UPDATE tracks SET search_text = :text WHERE id = :id")
        op.get_bind().execute(update, changed)


def _date_groupings() -> None:
    op.create_table(
        "groupings",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("made_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("basis", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_groupings")),
    )
    digest = sa.Column("audio_digest", sa.Text(), server_default="", nullable=False)
    op.add_column("memberships", digest)
    op.execute(
        "UPDATE memberships SET audio_digest ="
        " (SELECT audio_digest FROM tracks WHERE tracks.id = memberships.track_id)"
    )
