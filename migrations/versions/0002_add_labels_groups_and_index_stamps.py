"""Add labels, groups and index stamps."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _track(table: str, column: str) -> sa.Column[int]:
    key = sa.ForeignKey("tracks.id", name=op.f(f"fk_{table}_{column}"), ondelete="CASCADE")
    return sa.Column(column, sa.Integer(), key, nullable=False)


def upgrade() -> None:
    op.create_table(
        "labels",
        _track("labels", "first_id"),
        _track("labels", "second_id"),
        sa.Column("same_work", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("first_id", "second_id", name=op.f("pk_labels")),
    )
    op.create_index(op.f("ix_labels_second_id"), "labels", ["second_id"])
    op.create_table(
        "memberships",
        _track("memberships", "track_id"),
        sa.Column("group", sa.Integer(), nullable=False),
        sa.Column("recording", sa.Integer(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("track_id", name=op.f("pk_memberships")),
    )
    op.create_index(op.f("ix_memberships_group"), "memberships", ["group"])
    op.create_table(
        "index_stamps",
        sa.Column("token", sa.LargeBinary(), nullable=False),
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("token", name=op.f("pk_index_stamps")),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name=op.f("fk_index_stamps_model_id")),
    )
