"""Random kills and a long run of requests. The tests run both briefly; at full length:

python -m tests.support.endurance
"""

import os
import random
import subprocess
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import cycle, islice
from pathlib import Path

import httpx2
import numpy as np
import psutil
from sqlalchemy import select

from indexer.catalogue import Catalogue
from indexer.check import check
from indexer.jobs.queue import Jobs
from indexer.storage.settings import Settings
from indexer.storage.tables.tracks import Track
from indexer.storage.tables.works import Label
from model.synthetic.tunes import write_wav
from tests.support.models import random_vinet
from tests.support.music import candidates, lacking, seconds, tune
from tests.support.service import (
    ADMIN,
    ADMIN_TOKEN,
    FORM_HEAD,
    begin_request,
    client_with,
    post_file,
    samesong,
    server,
    server_here,
    started,
    wait_for,
)

QUIET = {"stderr": subprocess.DEVNULL}
FILES_PER_RUN = 12


class Ordeal:
    """Each kill comes at a random moment after its victim has begun to write."""

    def __init__(self, settings, folder, seed):
        self.folder, self.random = folder, random.Random(seed)
        self.catalogue = Catalogue(settings)
        self.files, self.tracks, self.labels, self.scans, self.tally = 0, {}, {}, {}, Counter()
        # Only two keep their embeddings, so a third always has work to do.
        for number, name in enumerate("abc"):
            self.catalogue.models.add(name, random_vinet(number))

    def new_file(self, folder):
        self.files += 1
        samples = tune(1 + self.files % 6).samples[self.files :]
        return write_wav(self.folder / folder / f"{self.files}.wav", seconds(samples, 0, 20))

    def next_model(self):
        return max("abc", key=lambda n: lacking(self.catalogue, n))

    def kill_indexer(self):
        before = len(all_names(self.catalogue))
        for _ in range(FILES_PER_RUN):
            self.new_file("music")
        with started("index", self.folder / "music", **QUIET) as indexer:
            wait_for(lambda: len(all_names(self.catalogue)) > before, 0.01)
            time.sleep(self.random.uniform(0, 0.1))
            self.tally["indexers that were still running"] += indexer.poll() is None

    def kill_server(self):
        with server("--no-jobs", **QUIET) as client, suppress(httpx2.TransportError):
            threading.Timer(self.random.uniform(0.3, 1.5), client.server_process.kill).start()
            while True:
                path = self.new_file("uploads")
                added = post_file(client, "/tracks", path, headers=ADMIN).raise_for_status().json()
                self.tracks[added["id"]] = path.name
                same = self.random.random() < 0.5
                route = f"/tracks/1/labels/{added['id']}"
                client.put(route, json={"same_work": same}, headers=ADMIN).raise_for_status()
                self.labels[added["id"]] = same

    def kill_worker(self):
        """During a model switch, which the next worker then finishes."""
        model = self.catalogue.models.describe(self.next_model())
        missing = lacking(self.catalogue, model.name)
        with closing(Jobs(self.catalogue.settings)) as jobs:
            job = jobs.submit("activate", {"model": model.name})
            with started("worker", **QUIET):
                wait_for(lambda: lacking(self.catalogue, model.name) < missing, 0.01)
                time.sleep(self.random.uniform(0, 0.005 * missing))
            self.tally["switches that were cut short"] += jobs.get(job.id).status == "running"
            assert lacking(self.catalogue) == 0
            with started("worker", **QUIET):
                wait_for(lambda: jobs.get(job.id).status not in ("queued", "running"))
            assert jobs.get(job.id).status == "succeeded"
        assert self.catalogue.models.active().id == model.id

    def kill_scanner(self):
        """During a scan, which the next worker then finishes."""
        played = write_wav(
            self.folder / "played.wav", np.concatenate([tune(n).samples for n in (2, 3)])
        )
        with server_here(self.catalogue) as client:
            route = f"/scans/{post_file(client, '/scans', played).json()['id']}"
            with started("worker", **QUIET):
                wait_for(lambda: client.get(route).json()["status"] != "queued", 0.02)
                time.sleep(self.random.uniform(0, 0.5))
            self.tally["scans that were cut short"] += (
                client.get(route).json()["status"] == "running"
            )
            with started("worker", **QUIET):
                wait_for(lambda: client.get(route).json()["status"] not in ("queued", "running"))
            self.scans[route] = starts_of_matches(client, route)
        assert self.scans[route]

    def verify(self):
        samesong("index", self.folder / "music")
        names = all_names(self.catalogue)
        with self.catalogue.database.reading() as session:
            labels = dict(session.execute(select(Label.second_id, Label.same_work)).all())
        assert max(Counter(names.values()).values()) == 1
        assert {path.name for path in (self.folder / "music").iterdir()} <= set(names.values())
        assert self.tracks.items() <= names.items()
        assert self.labels.items() <= labels.items()
        assert list(check(self.catalogue)) == []
        assert len(candidates(self.catalogue, tune(1).samples, len(names), 0)) == len(names)
        assert lacking(self.catalogue) == 0  # of any signal's features
        last = max((self.folder / "music").iterdir(), key=os.path.getmtime)
        assert candidates(self.catalogue, last)[0].verdict.relation == "same_recording"
        with client_with(self.catalogue) as client:
            assert {route: starts_of_matches(client, route) for route in self.scans} == self.scans
        return self.tally | Counter(tracks=len(names), labels=len(self.labels))


def starts_of_matches(client, route):
    matches = client.get(route).json()["matches"]
    return [(match["track"]["id"], match["alignment"]["query_start_seconds"]) for match in matches]


def all_names(catalogue):
    with catalogue.database.reading() as session:
        return dict(session.execute(select(Track.id, Track.filename)).all())


def kill_at_random(settings, folder, kills, seed):
    ordeal = Ordeal(settings, folder, seed)
    with closing(ordeal.catalogue):
        victims = [ordeal.kill_indexer, ordeal.kill_server] * 2 + [
            ordeal.kill_worker,
            ordeal.kill_scanner,
        ]
        for kill in islice(cycle(victims), kills):
            kill()
            ordeal.tally.update(["kills", kill.__name__])
        return dict(ordeal.verify())


def soak(settings, folder, requests):
    """Queries, bad files, stalls and listings from four clients. Memory is of all processes."""
    clips = [
        write_wav(folder / f"{n}.wav", seconds(tune(n).samples, 0, 12 * n)) for n in range(1, 6)
    ]
    (folder / "bad.mp3").write_bytes(bytes(2 << 20))
    (temporary := folder / "tmp").mkdir()
    environment = os.environ | {"TMPDIR": str(temporary), "SAMESONG_MAX_UPLOAD_PAUSE_SECONDS": "3"}
    with server("--no-jobs", env=environment, **QUIET) as client, ThreadPoolExecutor(4) as pool:
        process = psutil.Process(client.server_process.pid)
        calls = [
            (200, lambda n: post_file(client, "/identify", clips[n % 5])),
            (200, lambda n: client.get(f"/tracks/{1 + n % 5}/versions")),
            (422, lambda _: post_file(client, "/identify", folder / "bad.mp3")),
            (200, lambda n: client.get(f"/tracks?q={n}")),
            (200, lambda n: client.get(f"/tracks/{1 + n % 5}/audio")),
            (200, lambda n: post_file(client, "/playable", clips[n % 5])),
            (404, lambda n: client.get(f"/no/such/{n}")),
        ]

        def call(number):
            status, send = calls[number % len(calls)]
            assert send(number).status_code == status

        def after(count):
            large = FORM_HEAD + bytes(2 << 20)  # so that it goes to a temporary file
            with begin_request(client, length=2 * len(large), body=large) as stalled:
                begin_request(client, length=2 * len(large), body=large).close()
                list(pool.map(call, range(count)))
                assert stalled.recv(12) == b"HTTP/1.1 408"
            wait_for(lambda: not list(settings.data_dir.rglob("*.partial")))
            files = [file for file in process.open_files() if "sqlite" not in file.path]
            return sum(p.memory_info().rss for p in (process, *process.children())) >> 20, len(
                files
            )

        before = set(temporary.rglob("*"))
        readings = [after(requests // 5) for _ in range(5)]
        left = {*temporary.rglob("*"), *settings.data_dir.rglob("*.partial")} - before
    memory, files = zip(*readings, strict=True)
    return {
        "MB after each fifth": memory,
        "more open files": files[-1] - files[0],
        "files left": len(left),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        place = {"SAMESONG_DATA_DIR": f"{scratch}/data", "SAMESONG_DATABASE_URL": ""}
        os.environ.update(place, SAMESONG_ADMIN_TOKEN=ADMIN_TOKEN)
        print(kill_at_random(Settings(), Path(scratch), kills=100, seed=1), flush=True)
        os.environ["SAMESONG_DATA_DIR"] = f"{scratch}/soak"
        samesong("index", *sorted(Path(scratch, "music").iterdir())[:12])
        print(soak(Settings(), Path(scratch), requests=5000))
