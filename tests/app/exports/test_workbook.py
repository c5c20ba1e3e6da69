import datetime as dt
import errno
import resource

import openpyxl
import pytest

from app.exports import workbook
from app.exports.workbook import Sheet, write_workbook


def write(path, rows):
    write_workbook(path, [(Sheet("Plays", ["date", "title"], [17, 30], iter(rows)), len(rows))])


def read_back(path, rows):
    write(path, rows)
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(path)}


def test_an_empty_table_has_its_headings(tmp_path):
    assert read_back(tmp_path / "a.xlsx", []) == {"Plays": [("date", "title")]}


def test_a_full_sheet_is_followed_by_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 2)
    assert read_back(tmp_path / "a.xlsx", [(None, title) for title in "abcd"]) == {
        "Plays": [("date", "title"), (None, "a"), (None, "b")],
        "Plays 2": [("date", "title"), (None, "c"), (None, "d")],
    }


def test_a_date_before_those_of_a_spreadsheet_is_text(tmp_path):
    rows = [(dt.date(1899, 12, 31), "{=A1}"), (dt.date(1950, 1, 2), " 2027-01-01 ")]
    assert read_back(tmp_path / "a.xlsx", rows)["Plays"][1:] == [
        ("1899-12-31", "{=A1}"),
        (dt.datetime(1950, 1, 2), " 2027-01-01 "),
    ]


@pytest.mark.parametrize("rows", [0, 10_000])
def test_lack_of_room_is_an_error_of_the_system(tmp_path, rows):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large") as raised:
            write(tmp_path / "a.xlsx", [(None, "title")] * rows)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert raised.value.errno == errno.EFBIG
