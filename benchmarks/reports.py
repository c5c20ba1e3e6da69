"""Time the lists and a month's report, with 100,000 tracks and a year of a million finds.

    python benchmarks/reports.py

The rows are made up, and put into the configured catalogue if that is empty. Every track is as
likely to be played as any other, which makes the longest report.
"""

import datetime as dt
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count, groupby
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sqlalchemy import insert

from indexer.scans.tallies import COUNTED, PER_SECOND
from indexer.storage.database import Database, read_state
from indexer.storage.settings import read_settings
from indexer.storage.tables.scans import Find, FoundTrack, Origin, Scan, ScanGap, Tally
from indexer.storage.tables.tracks import Track, Work
from migrations.earlier_scans import convert_earlier_scans

TRACKS, WORKS, SCANS, FINDS_PER_SCAN = 100_000, 50_000, 20_000, 50
FIRST_DAY, MONTH = dt.date(2026, 1, 1), ("2026-03-01", "2026-03-31")
DAYS = "since={}&until={}".format(*MONTH)
VIEWS = [
    *("/scans", "/scans?offset=19900", "/scans?q=show+1999", "/scans/scan-10000"),
    *("/finds", "/finds?offset=49900", "/finds?status=sure", "/finds?scan_id=scan-10000"),
    *(f"/report{part}?{DAYS}" for part in ("", "/plays", "/unknown")),
    *(
        f"/report?{DAYS}&by=day&offset=10000",
        "/report/plays?work_id=W7",
        "/report/plays?track_id=10",
    ),
    *("/report/plays", "/report/plays?offset=999000", "/report/unknown?offset=99000"),
    *("/report/unknown", "/report", "/report?by=month", "/report?by=day&offset=900000"),
]


def fill():
    convert_earlier_scans(database := Database(read_settings()), read_settings())
    with database.writing() as session:
        if read_state(session).track_count:
            return
        read_state(session).track_count = TRACKS
        add = partial(_add, session)
        add(Work, ({"id": f"W{n}", "title": f"Work {n}", **_credits(n)} for n in range(WORKS)))
        add(Track, map(_track, range(1, TRACKS + 1)))
        same = ("id", "track_id", "former_id")
        add(FoundTrack, (dict.fromkeys(same, n) | {"columns": {}} for n in range(1, TRACKS + 1)))
        add(Scan, map(_scan, range(SCANS)))
        chance, ids = random.Random(0), count(1)
        for first in range(0, SCANS, 500):
            places = [
                (f"scan-{s}", n) for s in range(first, first + 500) for n in range(FINDS_PER_SCAN)
            ]
            finds = [_find(next(ids), *place, chance.randint(1, TRACKS)) for place in places]
            add(Find, finds)
            add(Origin, map(_origin, finds))
            add(ScanGap, (_gap(*place) for place in places if place[1] % 2))
            add(Tally, (_tally(*scan) for scan in groupby(finds, itemgetter("scan_id"))))


def _add(session, table, rows):
    session.execute(insert(table.__table__), list(rows))


def _credits(number):
    return {"iswc": f"T{number:010}", "writers": f"Writer {number}", "search_text": ""}


def _track(number):
    texts = {name: f"{name} {number}" for name in ("title", "artist", "isrc", "filename")}
    rest = {"duration_seconds": 200, "audio_digest": "", "tags": {}, "search_text": ""}
    return {"id": number, "work_id": f"W{number % WORKS}" if number % 10 else None} | texts | rest


def _scan(number):
    now, name = dt.datetime.now(dt.UTC), f"show {number}"
    return {
        "id": f"scan-{number}",
        "name": name,
        "search_text": name,
        "model": "bundled",
        "date": FIRST_DAY + dt.timedelta(number * 365 // SCANS),
        "duration_seconds": 10_000,
        "kept": True,
        "status": "succeeded",
        "has_audio": False,
        "warnings": [],
        "created_at": now,
        "checked_at": now,
    }


def _find(number, scan_id, place, track):
    """Every other play fades into the next, and one in twenty is doubtful."""
    return {
        "id": number,
        "scan_id": scan_id,
        "found_track_id": track,
        "counts": True,
        "start_seconds": 200 * place,
        "end_seconds": 200 * place + (180 if place % 2 else 203),
        "status": "sure" if number % 20 else "doubtful",
        "relation": "same_recording" if number % 5 else "version",
    }


def _origin(find):
    edges = {f"query_{edge}": find[edge] for edge in ("start_seconds", "end_seconds")}
    track = {"track_start_seconds": 0, "track_end_seconds": 180}
    alignment = edges | track | {"key_shift_semitones": 0, "tempo_ratio": 1}
    verdict = {"score": 0.9, "confidence": 0.9, "is_match": True, "alignment": alignment}
    return {"find_id": find["id"], "found_track_id": find["found_track_id"], "verdict": verdict}


def _gap(scan_id, place):
    edges = {"start_seconds": 200 * place + 180, "end_seconds": 200 * place + 200}
    return {"scan_id": scan_id, "kind": "speech" if place % 5 else "music"} | edges


def _tally(scan_id, finds):
    finds = list(finds)
    counted = [
        (
            *(find["id"], find["found_track_id"]),
            *(PER_SECOND * find[edge] for edge in ("start_seconds", "end_seconds")),
            find["relation"] == "version",
        )
        for find in finds
    ]
    return {
        "scan_id": scan_id,
        "finds": np.array(counted, COUNTED).tobytes(),
        "doubtful": sum(find["status"] == "doubtful" for find in finds),
        "unknown_seconds": 100,
    }


def time_report(name, until):
    with TemporaryDirectory() as folder:
        options = ["--since", MONTH[0], "--until", until, "--out", Path(folder, name)]
        command = [Path(sys.executable).with_name("samesong"), "report", *options]
        start = time.perf_counter()
        _, status, used = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    seconds, cpu = time.perf_counter() - start, used.ru_utime + used.ru_stime
    print(f"{seconds:6.2f} s {cpu:6.2f} s of CPU  {name}, in {used.ru_maxrss // 1024} MB")


def time_views(settings):
    from fastapi.testclient import TestClient

    from app.http.api import create_api
    from indexer.catalogue import Catalogue

    client = TestClient(api := create_api(Catalogue(settings)), "http://localhost")
    api.state.jobs = None  # no scan waits for one
    for view in VIEWS:
        start, cpu = time.perf_counter(), time.process_time()
        client.get(view).raise_for_status()
        seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
        print(f"{seconds:6.2f} s {cpu:6.2f} s of CPU  {view}")


if __name__ == "__main__":
    with ProcessPoolExecutor(1) as pool:  # or its memory would be counted as the reports'
        pool.submit(fill).result()
    time_report("day.xlsx", MONTH[0])
    time_report("month.csv", MONTH[1])
    time_report("month.xlsx", MONTH[1])
    time_report("three months.xlsx", "2026-05-31")
    time_views(read_settings())
