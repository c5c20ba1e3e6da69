"""Start and time the installed command and its server."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import Any

import httpx2

SAMESONG = str(Path(sys.executable).with_name("samesong"))
QUIET: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
TOKEN = "for-benchmarks"


def use_catalogue(folder: str) -> None:
    os.environ.update(
        SAMESONG_DATA_DIR=folder, SAMESONG_DATABASE_URL="", SAMESONG_ADMIN_TOKEN=TOKEN
    )


def seconds(function: Callable[[Any], object], items: Iterable[Any]) -> float:
    """The median wall-clock time of one call."""
    times = []
    for item in items:
        start = time.perf_counter()
        function(item)
        times.append(time.perf_counter() - start)
    return median(times)


def command(label: str, *arguments: object) -> None:
    start = time.perf_counter()
    process = subprocess.Popen([SAMESONG, *map(str, arguments)], **QUIET)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, label
    # A child's peak memory starts from that of this process, so it is an upper bound.
    print(f"{label}: {time.perf_counter() - start:.1f} s, at most {usage.ru_maxrss // 1024} MB")


@contextmanager
def server() -> Iterator[httpx2.Client]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    start = time.perf_counter()
    client = httpx2.Client(
        base_url=f"http://127.0.0.1:{port}",
        headers={"Authorization": f"Bearer {TOKEN}"},
        event_hooks={"response": [httpx2.Response.raise_for_status]},
        timeout=120,
        trust_env=False,
    )
    with subprocess.Popen([SAMESONG, "serve", f"--port={port}"], **QUIET) as process, client:
        try:
            tracks = None
            while tracks is None and process.poll() is None:
                time.sleep(0.1)
                with suppress(httpx2.ConnectError, httpx2.HTTPStatusError):
                    tracks = client.get("/health").json()["tracks"]
            print(f"serve: ready with {tracks} tracks after {time.perf_counter() - start:.1f} s")
            yield client
            memory = client.get("/metrics").text.split("\nprocess_resident_memory_bytes ")[1]
            print(f"serve: {float(memory.split()[0]) / 1e6:.0f} MB at the end")
        finally:
            process.terminate()
