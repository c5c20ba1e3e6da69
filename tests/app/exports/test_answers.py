import csv
import re

import pytest

from app.cli.display import show_timeline
from app.exports.answers import timeline_csv
from app.exports.cue import cue_sheet
from app.schemas.scans import Scan
from indexer.scans.records import read_record
from tests.support.scans import add_tracks, keep, play


@pytest.fixture
def scanned(empty):
    add_tracks(empty, {"title": '=A1 "x"', "artist": "Band"}, {})

    def scanned(*plays, **options):
        scan_id = keep(empty, *plays, **options)
        with empty.database.reading() as session:
            return Scan.of(read_record(session, scan_id))

    return scanned


def marks(sheet):
    """Track, index and second of each mark, once the sheet has been found valid."""
    head, *tracks = re.split(r"  TRACK (\d\d) AUDIO\n", sheet)
    assert head == 'FILE "a.wav" WAVE\n'
    assert list(map(int, tracks[::2])) == list(range(1, len(tracks) // 2 + 1))
    found = []
    for number, body in enumerate(tracks[1::2], 1):
        own = re.findall(r"INDEX (\d\d) (\d+):([0-5]\d):([0-7]\d)\n", body)
        indexes = [int(index) for index, *_ in own]
        assert 1 in indexes
        assert indexes == list(range(indexes[0], indexes[-1] + 1))
        found += [(number, int(i), 60 * int(m) + int(s) + int(f) / 75) for i, m, s, f in own]
    times = [seconds for *_, seconds in found]
    assert (times[0], times) == (0, sorted(set(times)))
    return found


@pytest.mark.parametrize(
    ("plays", "expected"),
    [
        ([], [(1, 1, 0)]),
        ([play(1, 0.4, 999.5)], [(1, 1, 0)]),
        (
            [play(1, 10, 70), play(2, 65, 100), play(1, 130, 200)],
            [(1, 0, 0), (1, 1, 10), (2, 1, 65), (3, 0, 100), (3, 1, 130), (4, 1, 200)],
        ),
        ([play(1, 0, 1000), play(2, 0, 50)], [(1, 1, 0), (2, 1, 1 / 75)]),
    ],
)
def test_a_cue_sheet_is_valid(scanned, plays, expected):
    assert marks(cue_sheet(scanned(*plays), "a.wav")) == expected


def test_a_cue_sheet_marks_every_play_within_99_tracks(scanned):
    starts = range(0, 1000, 4)
    sheet = cue_sheet(scanned(*(play(1, start, start + 2) for start in starts)), "a.wav")
    found = marks(sheet)
    assert found[-1][0] == 99
    assert [seconds for _, index, seconds in found if index] == [*starts, 998]
    assert sheet.count("=A1 'x'\"\n") == len(starts)


def test_the_csv_and_the_terminal_have_the_gaps(scanned, capsys):
    scan = scanned(play(1, 10, 70.25), speech=[(0, 10)], seconds=100)
    rows = csv.DictReader(timeline_csv(scan).splitlines())
    assert [(r["kind"], r["query_start_seconds"], r["seconds"], r["title"]) for r in rows] == [
        ("speech", "0.0", "10.0", ""),
        ("match", "10.0", "60.25", '\'=A1 "x"'),
        ("music", "70.25", "29.75", ""),
    ]
    show_timeline(scan)
    order = r"\(speech\) +0:00-0:10.*same recording.*\(unknown music\) +1:10-1:40"
    assert re.search(order, capsys.readouterr().out, re.DOTALL)
