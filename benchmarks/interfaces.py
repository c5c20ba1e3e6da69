"""Wall-clock times of the commands and routes, beside the plain pipeline in the same run.

    python benchmarks/interfaces.py FOLDER [MUSIC...]

FOLDER holds MP3 files, which are indexed with any further MUSIC and serve as the queries.
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median

import httpx2
import librosa
import torch
from speed import librosa_cqt

from model.audio import decode
from model.networks.vinet import VINet

SAMESONG = str(Path(sys.executable).with_name("samesong"))
QUERIES = 7
SCAN_SECONDS = 7200


def seconds(function: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def command(label: str, *arguments: object) -> None:
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([SAMESONG, *map(str, arguments)], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, label
    # A child's peak memory starts from that of this process, so it is an upper bound.
    print(f"{label}: {time.perf_counter() - start:.1f} s, at most {usage.ru_maxrss // 1024} MB")


def routes(files: list[Path], peer_seconds: float) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    server = subprocess.Popen([SAMESONG, "serve", f"--port={port}"], stdout=quiet, stderr=quiet)
    client = httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False)

    def identify(content: bytes) -> None:
        client.post("/identify", files={"file": content}).raise_for_status()

    try:
        tracks = None
        while tracks is None and server.poll() is None:
            time.sleep(0.1)
            with suppress(httpx2.ConnectError):
                tracks = client.get("/health").json()["tracks"]
        print(f"serve: ready with {tracks} tracks after {time.perf_counter() - start:.1f} s")
        songs = [file.read_bytes() for file in files]
        timings = {
            "/identify": [seconds(identify, song) for song in songs],
            "/identify, an eighth": [seconds(identify, song[: len(song) // 8]) for song in songs],
            "/versions": [seconds(client.get, f"/tracks/{n + 1}/versions") for n in range(QUERIES)],
        }
        for label, times in timings.items():
            print(f"{label}: {median(times):.3f} s, {median(times) / peer_seconds:.2f} of the peer")
    finally:
        server.terminate()
        server.wait()


@torch.inference_mode()
def plain_pipeline(files: list[Path]) -> float:
    vinet = VINet().eval()

    def embed(file: Path) -> None:
        vinet(torch.from_numpy(librosa_cqt(librosa.load(file)[0]))[None])

    return median(seconds(embed, file) for file in files)


def main(folder: str, *music: str) -> None:
    files = sorted(Path(folder).glob("*.mp3"))
    with tempfile.TemporaryDirectory() as data:
        os.environ.update(SAMESONG_DATA_DIR=data, SAMESONG_DATABASE_URL="")
        command("--help", "--help")
        command("index", "index", folder, *music)
        command("index again", "index", folder, *music)
        command("identify", "identify", files[0])
        concert = Path(data, "concert.mp3")
        count = round(SCAN_SECONDS / decode(files[0]).duration_seconds)
        with concert.open("wb") as joined:
            joined.writelines(files[n % len(files)].read_bytes() for n in range(count))
        command("scan of two hours", "scan", concert)
        peer_seconds = plain_pipeline(files[:QUERIES])
        print(f"the plain pipeline embeds a track in {peer_seconds:.2f} s")
        routes(files[:QUERIES], peer_seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
