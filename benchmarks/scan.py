"""Scan programmes of real covers, against a catalogue of the other version of each work.

    python benchmarks/scan.py DATASET [--distractors DIR]... [--piece-seconds N] [--radio DIR]

Every work of the dataset must have exactly two versions. Each version is in one concert of ten.
With `--radio`, speech and the unknown music of that folder come between them, in an order that
`--seed` sets. It needs ffmpeg, and then espeak-ng too.
"""

import argparse
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from recordings import scanned
from recordings_programme import RATE, decoded, ffmpeg, speech, trimmed
from service import QUIET, SAMESONG, use_catalogue

from model.arrays import Floats

SONGS_PER_CONCERT = 10
BETWEEN = [*["speech"] * 3, "speech music", "music speech", "music"]

Truth = list[tuple[str, float, float]]  # each song's work, start and end


def interlude(unknown: list[Path], chance: np.random.Generator) -> list[Floats]:
    return [
        speech(chance.uniform(4, 15), chance)
        if kind == "speech"
        else decoded("-ss", 1, "-t", chance.uniform(10, 50), "-i", chance.choice(unknown))
        for kind in (chance.choice(BETWEEN).split() if unknown else [])
    ]


def write_concert(
    out: Path,
    files: list[Path],
    seconds: int | None,
    unknown: list[Path],
    chance: np.random.Generator,
) -> Truth:
    parts, truth = interlude(unknown, chance), []
    for file in files:
        song = trimmed(decoded("-i", file))
        song = song[len(song) // 4 :][: seconds * RATE] if seconds else song
        start = sum(map(len, parts)) / RATE
        truth.append((file.parent.name, start, start + len(song) / RATE))
        parts += [song, *interlude(unknown, chance)]
    ffmpeg("-f", "f32le", "-ar", RATE, "-i", "-", out, sound=np.concatenate(parts).tobytes())
    return truth


def score(matches: list[dict[str, Any]], truth: Truth) -> Counter[str]:
    tally = Counter({"songs": len(truth), "wrong rows": len(matches)})
    spans = [
        [m["alignment"][f"query_{edge}_seconds"] for edge in ("start", "end")] for m in matches
    ]
    for work, start, end in truth:
        rows = [
            (match["status"], last - first, shared)
            for match, (first, last) in zip(matches, spans, strict=True)
            if match["work_id"] == work and (shared := min(last, end) - max(first, start)) > 0
        ]
        if not rows:
            continue
        statuses, lengths, shares = zip(*rows, strict=True)
        is_timed = len(rows) == 1 and abs(lengths[0] - (end - start)) <= 2
        is_timed &= shares[0] >= end - start - 2
        tally.update({"songs found": 1, "rows of those": len(rows), "wrong rows": -len(rows)})
        tally["seconds of those"] += round(end - start)
        tally["seconds found"] += round(sum(shares))
        tally["seconds in other sound"] += round(sum(lengths) - sum(shares))
        queue = "queued" if "doubtful" in statuses else "not queued"
        tally[f"{'within' if is_timed else 'off by over'} 2 s, {queue}"] += 1
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--distractors", type=Path, action="append", default=[])
    parser.add_argument("--piece-seconds", type=int)
    parser.add_argument("--radio", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    files, total = sorted(options.dataset.absolute().rglob("*.mp3")), Counter[str]()
    unknown = sorted(options.radio.rglob("*.mp3")) if options.radio else []
    chance = np.random.default_rng(options.seed)
    for side in (0, 1):
        with tempfile.TemporaryDirectory() as folder:
            use_catalogue(f"{folder}/data")
            rows = (f'"{file}","{file.parent.name}"\n' for file in files[side::2])
            (manifest := Path(folder, "works.csv")).write_text("path,work_id\n" + "".join(rows))
            index = [SAMESONG, "index", *options.distractors, "--manifest", manifest]
            subprocess.run(index, check=True, **QUIET)
            (concerts := Path(folder, "concerts")).mkdir()
            covers, truths = files[1 - side :: 2], {}
            covers = list(chance.permutation(covers)) if unknown else covers
            for first in range(0, len(covers), SONGS_PER_CONCERT):
                out, songs = concerts / f"{first}.wav", covers[first:][:SONGS_PER_CONCERT]
                truths[out.stem] = write_concert(out, songs, options.piece_seconds, unknown, chance)
            for name, scan in scanned(concerts, keep=True).items():
                total.update(score(scan["matches"], truths[name]))
    for name, count in sorted(total.items()):
        print(f"{name}: {count}")


if __name__ == "__main__":
    main()
