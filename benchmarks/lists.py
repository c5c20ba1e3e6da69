"""Time the list routes on a catalogue of metadata alone, and the joining of links into groups.

    python benchmarks/lists.py [TRACKS]

It uses an empty PostgreSQL database if SAMESONG_DATABASE_URL names one.
Every track has a work of its own, a file and free fields. Half of them are in groups of two.
"""

import random
import sys
import tempfile
import time
from pathlib import Path

from fastapi.testclient import TestClient
from sqlalchemy import insert

from app.http.api import create_api
from indexer.catalogue import Catalogue
from indexer.storage.database import read_state
from indexer.storage.metadata import search_text
from indexer.storage.settings import Settings
from indexer.storage.tables.files import File
from indexer.storage.tables.tracks import Track, Work
from indexer.storage.tables.works import Membership
from indexer.works.clusters import Clusters
from indexer.works.joining import join_works
from indexer.works.links import Link, bits

WORDS = ["blue", "night", "river", "love", "home", "fire", "road", "rain", "heart", "gold"]
ROUTES = [
    "/tracks?limit=1000&offset={last}",
    "/tracks?q=e",
    "/tracks?q=river+writer+own+7",
    "/works?limit=1000&offset={last}",
    "/works?q=e",
    "/works?q=river+band+own+7",
    "/works/W-77",
    "/groups?limit=200&offset=1000",
    "/groups?show=open",
    "/groups?show=duplicates",
    "/tracks.csv",
    "/works.csv",
    "/groups.csv",
]


def rows(number: int, count: int) -> dict[type, dict[str, object]]:
    title = " ".join(WORDS[int(digit)] for digit in f"{number:04}"[-4:])
    work = {"id": f"W-{number}", "title": title, "iswc": f"T{number:010}", "writers": "A. Writer"}
    names = {"title": title, "artist": f"Band {number % 9973}", "filename": f"{number}.mp3"}
    fields = {"Label": "Own Records", "Catalogue number": f"OR-{number}"}
    facts = {"id": number, "work_id": work["id"], "duration_seconds": 240, "audio_digest": ""}
    text = search_text(*names.values(), *fields.values())
    file = {"path": f"/music/{number}.mp3".encode(), "size": 0, "modified_ns": 0, "labels": {}}
    group = number if number > count // 2 else number // 2
    return {
        Work: work | {"search_text": search_text(*work.values())},
        Track: names | facts | {"tags": {}, "fields": fields, "search_text": text},
        File: file | {"track_id": number},
        Membership: {"track_id": number, "group": group, "recording": group},
    }


def time_routes(catalogue: Catalogue, count: int) -> None:
    made = [rows(number, count) for number in range(1, count + 1)]
    with catalogue.database.writing() as session:
        for table in (Work, Track, File, Membership):
            session.execute(insert(table), [each[table] for each in made])
        read_state(session).track_count = count
    del made
    client = TestClient(create_api(catalogue), "http://localhost")
    for route in (route.format(last=count - 1000) for route in ROUTES):
        start, cpu = time.perf_counter(), time.process_time()
        client.get(route).raise_for_status()
        seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
        print(f"{seconds:6.2f} s {cpu:6.2f} s of CPU  {route}")


def time_joining(count: int) -> None:
    """A tenth of the tracks are one work, and another tenth are heard in mixes of fifty."""
    rng, whole, links = random.Random(0), bits([(0, 240)]), []
    for track in range(count):
        if track < count // 10:
            others = rng.sample(range(count // 10), 20)
        elif track < count // 5:
            place = bits([(240 * (track % 50), 240 * (track % 50 + 1))])
            links.append(Link(track, count + track // 50, rng.random(), 1, False, whole, place))
            continue
        else:
            others = list(range(track - track % 4, track))
        links += [Link(track, other, rng.random(), 1, False, whole, whole) for other in others]
    start = time.process_time()
    join_works(links, Clusters())
    print(f"joining {count} tracks: {time.process_time() - start:.2f} CPU seconds")


def main(tracks: str = "100000") -> None:
    count = int(tracks)
    for size in (count // 100, count // 10, count):
        time_joining(size)
    with tempfile.TemporaryDirectory() as data:
        time_routes(Catalogue(Settings(data_dir=Path(data))), count)


if __name__ == "__main__":
    main(*sys.argv[1:])
