"""How well the exact recording is named and timed, in a catalogue that is already indexed.

    python benchmarks/recordings.py DATA_DIR [--clips DIR]... [--timelines DIR]...

Clips are posted to `/identify`, and timelines go through `samesong scan`.
A clip is named after its track, up to a hyphen: `pop.00015-at10.mp3` is from `pop.00015.mp3`.
A folder of timelines has `queries/` and `annotations.csv`, from `recordings_programme.py` or from
Pex's toolkit. Its `matches.csv` is written for that toolkit's scorer.
"""

import argparse
import csv
import io
import json
import math
import os
import subprocess
import time
import wave
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import av
import httpx2
from service import SAMESONG, server, use_catalogue

CUT_SECONDS = 5
EDGES = {
    "query_begin": "query_start_seconds",
    "query_end": "query_end_seconds",
    "reference_begin": "track_start_seconds",
    "reference_end": "track_end_seconds",
}


def name_of(found: dict[str, Any]) -> str:
    return Path(found["track"]["filename"]).stem


def cuts(file: Path) -> dict[str, bytes]:
    """The file as it is, and its two ends as WAV at its own sample rate."""
    with av.open(file) as container:
        rate, mono = (
            container.streams.audio[0].codec_context.sample_rate,
            av.AudioResampler("s16", "mono"),
        )
        frames = (part for frame in container.decode(audio=0) for part in mono.resample(frame))
        sound = b"".join(frame.to_ndarray().tobytes() for frame in frames)
    size, uploads = 2 * rate * CUT_SECONDS, {"whole": file.read_bytes()}
    for name, part in (("first", sound[:size]), ("last", sound[-size:])):
        with wave.open(upload := io.BytesIO(), "wb") as wav:
            wav.setparams((1, 2, rate, 0, "NONE", ""))
            wav.writeframes(part)
        uploads[f"{name} {CUT_SECONDS} s"] = upload.getvalue()
    return uploads


def name_clips(client: httpx2.Client, folder: Path) -> None:
    files, tallies = sorted(folder.iterdir()), defaultdict[str, Counter[str]](Counter)
    for file in files:
        for cut, upload in cuts(file).items():
            answer = client.post("/identify", files={"file": upload}).json()
            tallies[cut].update(
                f"{'right' if name_of(found) == file.name.split('-')[0] else 'wrong'} {relation}"
                for found in answer["candidates"]
                if (relation := found["relation"])
            )
    for cut, tally in tallies.items():
        print(f"{len(files)} clips, {cut}: {dict(sorted(tally.items()))}")


def scanned(folder: Path, keep: bool = False) -> dict[str, dict[str, Any]]:
    """The timeline of each file, by its name without the suffix."""
    command = [SAMESONG, "scan", "--json", "--keep" if keep else "--no-keep", folder]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    scans = {Path(scan["file"]).stem: scan for scan in map(json.loads, process.stdout)}
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    seconds = sum(scan["duration_seconds"] for scan in scans.values())
    print(
        f"{folder}: {seconds:.0f} s of sound, {seconds / (time.perf_counter() - start):.0f}"
        f" times real time with start-up, in at most {used.ru_maxrss // 1024} MB"
    )
    return scans


def scan_timelines(folder: Path) -> list[dict]:
    return [
        {"query_id": name, "reference_id": name_of(match)}
        | {column: match["alignment"][field] for column, field in EDGES.items()}
        for name, scan in scanned(folder / "queries").items()
        for match in scan["matches"]
    ]


def score_timelines(rows: list[dict], folder: Path) -> None:
    with (folder / "annotations.csv").open() as table:
        pieces = {(row["query_id"], row["reference_id"]): row for row in csv.DictReader(table)}
    named, timed, false = set(), set(), 0
    for row in rows:
        if piece := pieces.get(key := (row["query_id"], row["reference_id"])):
            named.add(key)
            if all(
                abs(row[edge] - float(piece[edge])) <= 1 for edge in ("query_begin", "query_end")
            ):
                timed.add(key)
        else:
            false += 1
    print(
        f"{len(pieces)} pieces: {len(named)} named in {len(rows) - false} rows,"
        f" {len(timed)} with both edges within 1 s; {false} false rows"
    )


def write_matches(rows: list[dict], file: Path) -> None:
    """In whole seconds, rounded outwards as the toolkit's annotations are."""
    roundings = dict(zip(EDGES, (math.floor, math.ceil) * 2, strict=True))
    with file.open("w", newline="") as table:
        writer = csv.DictWriter(table, ["query_id", "reference_id", *EDGES])
        writer.writeheader()
        writer.writerows(row | {e: whole(row[e]) for e, whole in roundings.items()} for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--clips", type=Path, action="append", default=[])
    parser.add_argument("--timelines", type=Path, action="append", default=[])
    options = parser.parse_args()
    use_catalogue(str(options.data_dir))
    if options.clips:
        with server() as client:
            for folder in options.clips:
                name_clips(client, folder)
    for folder in options.timelines:
        rows = scan_timelines(folder)
        score_timelines(rows, folder)
        write_matches(rows, folder / "matches.csv")


if __name__ == "__main__":
    main()
