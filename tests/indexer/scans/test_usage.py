import csv
import datetime as dt
import io

import openpyxl
import pytest
from sqlalchemy import select, text

from app.exports import workbook
from indexer.scans.records import ALWAYS
from indexer.scans.usage import counting, plays
from indexer.scans.usage.reading import snapshot
from indexer.storage.database import Database
from indexer.storage.tables.scans import Tally
from tests.support.scans import add_tracks, keep, play
from tests.support.service import ADMIN, client_with, samesong

FIGURES = ("plays", "seconds", "recording_seconds", "version_plays", "version_seconds")


@pytest.fixture
def client(empty):
    first = {"work_id": "000123", "work_title": "=SUM(A1)", "iswc": "T-034.524.680-1"}
    add_tracks(empty, first | {"fields.label": "007"}, {"work_id": "000123"}, {}, {})
    twice = play(1, 0, 100), play(2, 10, 90, "version")
    crossfaded = play(2, 95, 200, "version"), play(3, 190, 300), play(4, 290, 400)
    keep(empty, *twice, *crossfaded, play(3, 500, 600, None), date=dt.date(2026, 12, 31))
    keep(empty, play(1, 0, 30.5), speech=[(30.5, 1000)], date=dt.date(2027, 1, 1), name="@night")
    with client_with(empty) as client:
        yield client


def rows(client, query, *names):
    return [tuple(row[name] for name in names) for row in client.get(query).json()["items"]]


def test_no_second_counts_twice_and_no_track_is_lost(client):
    assert rows(client, "/report", "work_id", "track_id", "title", *FIGURES) == [
        ("000123", None, "=SUM(A1)", 3, 230.5, 130.5, 1, 100),
        (None, 3, "title 3", 1, 110, 110, 0, 0),
        (None, 4, "title 4", 1, 110, 110, 0, 0),
    ]
    behind = rows(client, "/report/plays?work_id=000123", "track_id", "plays", "seconds")
    assert behind == [(1, 1, 100), (2, 0, 0), (2, 1, 100), (1, 1, 30.5)]
    assert rows(client, "/report/plays?track_id=3", "start_seconds") == [(190,)]
    assert rows(client, "/report/unknown", "start_seconds", "seconds") == [(400, 600)]
    for offset in (1, 9):
        whole = client.get(f"/report?limit=1&offset={offset}").json()
        totals = [whole[name] for name in ("total", "plays", "seconds", "scans", "unknown_seconds")]
        assert totals == [3, 5, 450.5, 2, 600]


@pytest.mark.parametrize("table", ["report?by=day", "report/plays?", "report/unknown?"])
def test_pages_and_batches_of_any_size_give_the_same_rows(client, monkeypatch, table):
    whole = client.get(f"/{table}").json()
    monkeypatch.setattr(counting, "SCANS_PER_BATCH", 1)
    pages = [client.get(f"/{table}&limit=2&offset={n}").json() for n in range(0, 8, 2)]
    assert [row for page in pages for row in page["items"]] == whole["items"]
    assert {page["total"] for page in pages} == {len(whole["items"])}


def test_a_report_does_not_see_what_is_written_meanwhile(empty, client):
    with snapshot(empty.database) as session:
        before = list(plays.rows(session, ALWAYS))
        add_tracks(empty, {})
        keep(empty, play(5, 0, 10))
        assert list(plays.rows(session, ALWAYS)) == before
    assert client.get("/report/plays").json()["total"] == len(before) + 1


def test_an_upgrade_tallies_the_scans_that_are_there(empty, client):
    with empty.database.writing() as session:
        before = session.execute(select(Tally.__table__).order_by(Tally.scan_id)).all()
        session.execute(text("DROP TABLE tallies"))
        session.execute(text("UPDATE alembic_version SET version_num = '0006'"))
    with Database(empty.settings).reading() as session:
        assert session.execute(select(Tally.__table__).order_by(Tally.scan_id)).all() == before
    assert len(before) == 2


def test_a_work_that_is_assigned_later_is_reported(client):
    for track in (3, 4):
        client.patch(f"/tracks/{track}", json={"work_id": "B"}, headers=ADMIN)
    client.delete("/tracks/4", headers=ADMIN)
    assert rows(client, "/report", "work_id", "plays", "seconds")[1:] == [("B", 2, 210)]
    assert rows(client, "/report/plays?work_id=B", "title", "deleted") == [
        ("title 3", False),
        ("title 4", True),
    ]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("by=day", [("2026-12-31", 200), ("2027-01-01", 30.5)]),
        ("by=month", [("2026-12", 200), ("2027-01", 30.5)]),
        ("by=quarter", [("2026-Q4", 200), ("2027-Q1", 30.5)]),
        ("by=year&until=2026-12-31", [("2026", 200)]),
        ("since=2027-01-01&until=2027-01-01", [("2027-01-01/2027-01-01", 30.5)]),
        ("since=2027-01-02", []),
    ],
)
def test_periods(client, query, expected):
    found = rows(client, f"/report?{query}", "work_id", "period", "seconds")
    assert [row[1:] for row in found if row[0]] == expected


def test_text_stays_text_in_a_workbook_whose_tables_may_span_sheets(client, monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 4)
    fields = {"seconds": "<r>1e5</r>", "seconds (field)": "alike"}
    client.patch("/works/000123", json={"fields": fields}, headers=ADMIN)
    book = openpyxl.load_workbook(io.BytesIO(client.get("/report.xlsx").content))

    def first_row(sheet):
        return {
            head.value: (cell.value, cell.data_type) for head, cell in zip(*sheet[1:2], strict=True)
        }

    assert [(sheet.title, sheet.max_row) for sheet in book] == [
        ("Works", 4),
        ("Plays", 5),
        ("Plays 2", 3),
        ("Unknown music", 2),
    ]
    work, played = first_row(book["Works"]), first_row(book["Plays"])
    assert [work[name] for name in ("work_id", "title", "seconds", "seconds (field)")] == [
        ("000123", "s"),
        ("=SUM(A1)", "s"),
        (230.5, "n"),
        ("<r>1e5</r>", "s"),
    ]
    assert work["seconds (field) (field)"] == ("alike", "s")
    assert (played["label"], played["date"][0]) == (("007", "s"), dt.datetime(2026, 12, 31))


def test_the_command_writes_what_the_route_gives(client, tmp_path):
    done = samesong("report", "--since", "2026-12-01", "--out", out := tmp_path / "use.CSV")
    assert "2 scans, 600 s of unknown music" in done.stdout
    assert "1 doubtful" in done.stderr
    assert out.read_bytes() == client.get("/report.csv?since=2026-12-01").content
    first = next(csv.DictReader(out.read_text("utf-8-sig").splitlines()))
    assert [first[name] for name in ("work_id", "title", "iswc", "plays", "seconds")] == [
        *("000123", "'=SUM(A1)", "T-034.524.680-1", "3", "230.5")
    ]
    assert ",'@night,0.0,30.5," in client.get("/report.csv?table=plays").text
    assert ".csv or .xlsx" in samesong("report", "--out", tmp_path / "use.pdf", status=1).stderr
    assert client.get("/report?since=2027-01-02&until=2027-01-01").status_code == 422
