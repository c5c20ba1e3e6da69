"""The server on catalogues from `large.py`, beside the authors' pipeline in the same run.

    python benchmarks/scale.py FOLDER SONGS DATA_DIR...

FOLDER holds four-minute MP3 files, which are in the catalogues and serve as the queries.
"""

import io
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path

import httpx2
from large import flesh_out
from peers import PEER_TRACKS, Pipelines
from service import command, seconds, server, use_catalogue
from sqlalchemy import select

from indexer.catalogue import Catalogue
from indexer.search import queries as searching
from indexer.storage.settings import Settings
from indexer.storage.tables.tracks import Track

CLIENTS, QUERIES = 32, 12


def prepare(files: list[Path], uploads: list[bytes], songs: Path) -> list[int]:
    """Give frames to the tracks that will be aligned, and return the ids of the files' tracks."""
    with closing(Catalogue(Settings())) as catalogue:
        answers = [
            searching.identify(
                catalogue, catalogue.decode(io.BytesIO(upload)), searching.Options(300, 0)
            )
            for upload in uploads
        ]
        with catalogue.database.reading() as session:
            names = Track.filename.in_([file.name for file in files])
            ids = list(session.scalars(select(Track.id).where(names)))
        flesh_out(catalogue, {c.track.id for a in answers for c in a.candidates}, songs)
    for kind in ("faiss", "hashes"):
        size = sum(path.stat().st_size for path in catalogue.settings.index_dir.glob(f"*.{kind}"))
        print(f"index, {kind}: {size / 1e6:.0f} MB")
    return ids


def queries(
    client: httpx2.Client, songs: list[bytes], clips: list[bytes], ids: list[int], peer: float
) -> None:
    def identify(content: bytes) -> None:
        client.post("/identify", files={"file": content})

    for label, time_taken in {
        "/identify, four minutes": seconds(identify, songs * 2),
        "/identify, 30 s": seconds(identify, clips * 2),
        "/versions": seconds(lambda n: client.get(f"/tracks/{n}/versions"), ids * 2),
    }.items():
        print(f"{label}: {time_taken:.3f} s, {time_taken / peer:.3f} of the peer's time")
    for label, uploads in (("whole songs", songs), ("clips", clips * 2)):
        alone, _ = throughput(client, 1, uploads)
        together, slowest = throughput(client, CLIENTS, uploads * 3)
        print(
            f"{CLIENTS} clients, {label}: {together / alone:.2f}x; /health within {slowest:.3f} s"
        )


def throughput(client: httpx2.Client, clients: int, uploads: list[bytes]) -> tuple[float, float]:
    """Answers a second, and the slowest /health meanwhile."""
    start, slowest = time.perf_counter(), 0.0
    with ThreadPoolExecutor(clients) as pool:
        calls = [pool.submit(client.post, "/identify", files={"file": file}) for file in uploads]
        while wait(calls, 0.2).not_done:
            slowest = max(slowest, seconds(client.get, ["/health"]))
    return len([call.result() for call in calls]) / (time.perf_counter() - start), slowest


def bookkeeping(client: httpx2.Client, clips: list[bytes], ids: list[int]) -> None:
    added: list[int] = []
    last_page = client.get("/health").json()["tracks"] - 50
    for label, time_taken in {
        "add a clip": seconds(
            lambda c: added.append(client.post("/tracks", files={"file": c}).json()["id"]), clips
        ),
        "delete it": seconds(lambda n: client.delete(f"/tracks/{n}"), added),
        "list, first page": seconds(client.get, ["/tracks?limit=50"] * 5),
        "list, last page": seconds(client.get, [f"/tracks?limit=50&offset={last_page}"] * 5),
        "text search": seconds(
            client.get, [f"/tracks?limit=50&q={q}" for q in ("moon", "rain band 77", "none")]
        ),
        "audio": seconds(
            lambda n: client.get(f"/tracks/{n}/audio", headers={"Range": "bytes=0-99"}), ids[:3]
        ),
    }.items():
        print(f"{label}: {time_taken:.3f} s")


def main(folder: str, songs_folder: str, *data_dirs: str) -> None:
    files = sorted(Path(folder).glob("*.mp3"))[:QUERIES]
    songs = [file.read_bytes() for file in files]
    clips = [song[len(song) // 4 :][: len(song) // 8] for song in songs]
    peer = seconds(Pipelines().authors, files[:PEER_TRACKS])
    print(f"the authors' pipeline embeds a track in {peer:.2f} s, on all cores")
    for data_dir in data_dirs:
        use_catalogue(data_dir)
        ids = prepare(files, songs + clips, Path(songs_folder))
        with server() as client:
            queries(client, songs, clips, ids, peer)
            bookkeeping(client, clips, ids)
        if (unchanged := Path(data_dir, "files")).exists():
            command("index, nothing changed", "index", unchanged)


if __name__ == "__main__":
    main(*sys.argv[1:])
