"""How well the exact recording is named and timed, in a catalogue that is already indexed.

    python benchmarks/recordings.py DATA_DIR [--clips DIR]... [--timelines DIR]...

A clip is named after its track, up to a hyphen: `pop.00015-at10.mp3` is from `pop.00015.mp3`.
A folder of timelines has `queries/` and `annotations.csv`, from `recordings_programme.py` or from
Pex's toolkit. Its `matches.csv` is written for that toolkit's scorer.
"""

import argparse
import csv
import math
import time
from collections import Counter
from pathlib import Path

from clips import read_samples

from indexer.catalogue import Catalogue
from indexer.scans.scan import scan
from indexer.search.queries import Candidate, identify
from indexer.storage.settings import Settings
from model.audio.decoding import Audio
from model.runtime.processes import tune_process
from model.units import SAMPLE_RATE

CUTS = {
    "whole": slice(None),
    "first 5 s": slice(5 * SAMPLE_RATE),
    "last 5 s": slice(-5 * SAMPLE_RATE, None),
}
EDGES = ("query_begin", "query_end", "reference_begin", "reference_end")


def name_of(found: Candidate) -> str:
    return Path(found.track.filename).stem


def name_clips(catalogue: Catalogue, folder: Path) -> None:
    extractors = catalogue.models.active().recogniser.extractors(query=True)
    clips = {file: read_samples(file) for file in sorted(folder.iterdir())}
    for name, cut in CUTS.items():
        tally, started = Counter[str](), time.process_time()
        for file, samples in clips.items():
            answer = identify(catalogue, Audio.of(samples[cut], extractors), 10, None, True)
            for found in answer.candidates:
                side = "right" if name_of(found) == file.name.split("-")[0] else "wrong"
                tally[f"{side} {found.verdict.relation}"] += 1
        seconds = (time.process_time() - started) / len(clips)
        print(
            f"{len(clips)} clips, {name}: {dict(sorted(tally.items()))}, {seconds:.2f} CPU s each"
        )


def scan_timelines(catalogue: Catalogue, folder: Path) -> list[dict]:
    extractors = catalogue.models.active().recogniser.extractors(query=True)
    rows, seconds, started = [], 0.0, time.process_time()
    for file in sorted((folder / "queries").iterdir()):
        timeline = scan(catalogue, Audio.of(read_samples(file), extractors).features)
        seconds += timeline.duration_seconds
        for match in timeline.matches:
            found = match.verdict.alignment
            assert found
            edges = (
                found.query_start_seconds,
                found.query_end_seconds,
                found.track_start_seconds,
                found.track_end_seconds,
            )
            names = {"query_id": file.stem, "reference_id": name_of(match)}
            rows.append(names | dict(zip(EDGES, edges, strict=True)))
    print(f"{folder}: {seconds / (time.process_time() - started):.0f} s of sound a CPU second")
    return rows


def score_timelines(rows: list[dict], folder: Path) -> None:
    with (folder / "annotations.csv").open() as table:
        pieces = {(row["query_id"], row["reference_id"]): row for row in csv.DictReader(table)}
    named, timed, false = set(), set(), 0
    for row in rows:
        if piece := pieces.get(key := (row["query_id"], row["reference_id"])):
            named.add(key)
            if all(abs(row[edge] - float(piece[edge])) <= 1 for edge in EDGES[:2]):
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
    tune_process()
    catalogue = Catalogue(Settings(data_dir=options.data_dir, database_url=None))
    for folder in options.clips:
        name_clips(catalogue, folder)
    for folder in options.timelines:
        rows = scan_timelines(catalogue, folder)
        score_timelines(rows, folder)
        write_matches(rows, folder / "matches.csv")


if __name__ == "__main__":
    main()
