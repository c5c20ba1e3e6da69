"""Keep scans and their finds as rows. Finished ones are fetched from the jobs' database later."""

from datetime import UTC, datetime

import safetensors.numpy
import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

PART_BYTES = 1 << 20
INDEXES = [
    ("scans", "kept", "date", "created_at"),
    ("scans", "job_id"),
    ("scans", "audio_digest"),
    ("scanned_files", "scan_id"),
    ("found_tracks", "former_id"),
    ("found_tracks", "work_id"),
    ("finds", "scan_id"),
    ("finds", "status", "id"),
    ("finds", "found_track_id"),
    ("finds", "work_id"),
    ("gaps", "scan_id", "kind", "start_seconds", "end_seconds"),
]


def upgrade() -> None:
    scans, features = _create_scans()
    _create_finds()
    for table, *columns in INDEXES:
        op.create_index(op.f(f"ix_{table}_{columns[0]}"), table, columns)
    conversions = op.create_table(
        "pending_conversions", _needed("name", sa.Text()), _key("pending_conversions", "name")
    )
    op.bulk_insert(conversions, [{"name": "scans"}])
    _move_pending(scans, features)
    op.drop_table("pending_scans")


def _needed(name: str, kind: sa.types.TypeEngine) -> sa.Column:
    return sa.Column(name, kind, nullable=False)


def _key(table: str, *columns: str) -> sa.PrimaryKeyConstraint:
    return sa.PrimaryKeyConstraint(*columns, name=op.f(f"pk_{table}"))


def _link(table: str, column: str, target: str, ondelete: str | None = "CASCADE") -> sa.Column:
    key = sa.ForeignKey(f"{target}.id", name=op.f(f"fk_{table}_{column}"), ondelete=ondelete)
    kind = sa.Text() if target == "scans" else sa.Integer()
    return sa.Column(column, kind, key, nullable=ondelete == "SET NULL")


def _create_scans() -> tuple[sa.Table, sa.Table]:
    scans = op.create_table(
        "scans",
        _needed("id", sa.Text()),
        _needed("kept", sa.Boolean()),
        _needed("date", sa.Date()),
        _needed("name", sa.Text()),
        _needed("search_text", sa.Text()),
        _needed("created_at", sa.DateTime(timezone=True)),
        _needed("status", sa.Text()),
        sa.Column("job_id", sa.Text()),
        sa.Column("error", sa.Text()),
        sa.Column("audio_digest", sa.Text()),
        _needed("has_audio", sa.Boolean()),
        _needed("duration_seconds", sa.Double()),
        _needed("warnings", sa.JSON()),
        sa.Column("model", sa.Text()),
        sa.Column("checked_at", sa.DateTime(timezone=True)),
        sa.Column("checked_against", sa.Text()),
        _needed("contents", sa.JSON()),
        _key("scans", "id"),
    )
    op.create_table(
        "scanned_files",
        _needed("path", sa.LargeBinary()),
        _link("scanned_files", "scan_id", "scans"),
        _needed("size", sa.BigInteger()),
        _needed("modified_ns", sa.BigInteger()),
        _key("scanned_files", "path"),
    )
    return scans, op.create_table(
        "scan_features",
        _link("scan_features", "scan_id", "scans"),
        _needed("kind", sa.Text()),
        _needed("part", sa.Integer()),
        _needed("data", sa.LargeBinary()),
        _key("scan_features", "scan_id", "kind", "part"),
    )


def _create_finds() -> None:
    op.create_table(
        "found_tracks",
        _needed("id", sa.Integer()),
        _link("found_tracks", "track_id", "tracks", "SET NULL"),
        _needed("former_id", sa.Integer()),
        sa.Column("work_id", sa.Text()),
        _needed("columns", sa.JSON()),
        _key("found_tracks", "id"),
        sa.UniqueConstraint("track_id", name=op.f("uq_found_tracks_track_id")),
    )
    op.create_table(
        "finds",
        _needed("id", sa.Integer()),
        _link("finds", "scan_id", "scans"),
        _needed("status", sa.Text()),
        _needed("counts", sa.Boolean()),
        _needed("start_seconds", sa.Double()),
        _needed("end_seconds", sa.Double()),
        _needed("relation", sa.Text()),
        _link("finds", "found_track_id", "found_tracks", None),
        sa.Column("work_id", sa.Text()),
        _key("finds", "id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "origins",
        _link("origins", "find_id", "finds"),
        _link("origins", "found_track_id", "found_tracks", None),
        _needed("verdict", sa.JSON()),
        sa.Column("decision", sa.JSON()),
        _key("origins", "find_id"),
    )
    op.create_table(
        "gaps",
        _needed("id", sa.Integer()),
        _link("gaps", "scan_id", "scans"),
        _needed("kind", sa.Text()),
        _needed("start_seconds", sa.Double()),
        _needed("end_seconds", sa.Double()),
        _key("gaps", "id"),
    )


def _move_pending(scans: sa.Table, features: sa.Table) -> None:
    """A scan that waits keeps its job, and the job's id."""
    run, now = op.get_bind().execute, datetime.now(UTC)
    for (job,) in run(sa.text("SELECT job_id FROM pending_scans")).all():
        name = f"scan {job[:8]}"
        scan = {"id": job, "job_id": job, "status": "queued", "name": name, "search_text": name}
        unknown = {"has_audio": False, "duration_seconds": 0, "warnings": [], "contents": []}
        run(scans.insert().values(kept=True, date=now.date(), created_at=now, **scan, **unknown))
        stored = run(sa.text("SELECT features FROM pending_scans WHERE job_id = :id"), {"id": job})
        for kind, data in safetensors.numpy.load(stored.scalar_one()).items():
            for part, start in enumerate(range(0, len(data), PART_BYTES)):
                piece = data[start : start + PART_BYTES].tobytes()
                run(features.insert().values(scan_id=job, kind=kind, part=part, data=piece))
