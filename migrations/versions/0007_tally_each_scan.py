"""Give each scan that has a timeline the one row that a report reads of it."""

import struct

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

COUNTED = struct.Struct("<iiii?")
FINDS = sa.text(
    "SELECT id, found_track_id, start_seconds, end_seconds, relation, counts, status FROM finds"
    " WHERE scan_id = :id ORDER BY start_seconds, end_seconds DESC, id"
)
UNKNOWN = sa.text(
    "SELECT sum(end_seconds - start_seconds) FROM gaps WHERE scan_id = :id AND kind = 'music'"
)


def upgrade() -> None:
    link = sa.ForeignKey("scans.id", name=op.f("fk_tallies_scan_id"), ondelete="CASCADE")
    tallies = op.create_table(
        "tallies",
        sa.Column("scan_id", sa.Text(), link, nullable=False),
        sa.Column("doubtful", sa.Integer(), nullable=False),
        sa.Column("unknown_seconds", sa.Double(), nullable=False),
        sa.Column("finds", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("scan_id", name=op.f("pk_tallies")),
    )
    run = op.get_bind().execute
    for (scan,) in run(sa.text("SELECT id FROM scans WHERE checked_at IS NOT NULL")).all():
        finds = run(FINDS, {"id": scan}).all()
        packed = (
            COUNTED.pack(find, track, round(100 * start), round(100 * end), relation == "version")
            for find, track, start, end, relation, counts, _ in finds
            if counts
        )
        tally = {
            "scan_id": scan,
            "doubtful": sum(find.status == "doubtful" for find in finds),
            "unknown_seconds": run(UNKNOWN, {"id": scan}).scalar() or 0,
            "finds": b"".join(packed),
        }
        run(tallies.insert(), tally)
