"""Make radio programmes whose true timeline is known.

    python benchmarks/recordings_programme.py KNOWN UNKNOWN OUT [--pieces N] [--seed N]

Pieces of 8 to 35 s from the files under KNOWN are played between speech and music from UNKNOWN.
Most are altered. OUT gets `queries/` and `annotations.csv`, with the columns of Pex's toolkit.
It needs espeak-ng, and an ffmpeg with the rubberband filter.
"""

import argparse
import csv
import subprocess
from pathlib import Path

import numpy as np

from model.arrays import Floats

RATE = 22050
PIECES_PER_PROGRAMME = 20
ALTERATIONS = ("none", "speed", "tempo", "pitch", "filter", "talk")
VOICES = ("en-us", "en-gb+f3", "en-gb-scotland+m3", "en-us+f2", "en-029+m7")
SCRIPT = (
    "good morning and welcome back to the show the weather today stays dry with light wind from "
    "the west traffic is slow on the bridge after the news we talk about gardens football and money"
)


def ffmpeg(*arguments: object, sound: bytes | None = None) -> bytes:
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, input=sound, capture_output=True, check=True).stdout


def decoded(*arguments: object, sound: bytes | None = None) -> Floats:
    """Mono, at one loudness."""
    raw = ffmpeg(*arguments, "-vn", "-ac", 1, "-ar", RATE, "-f", "f32le", "-", sound=sound)
    samples = np.frombuffer(raw, np.float32)
    return samples * (0.08 / (samples.std() + 1e-6))


def trimmed(samples: Floats, rate: int = RATE) -> Floats:
    """Without what is 40 dB below the loud passages at either end."""
    step = rate // 10
    levels = samples[: len(samples) // step * step].reshape(-1, step).std(1)
    first, *_, last = np.flatnonzero(levels > np.quantile(levels, 0.95) / 100)
    return samples[first * step : (last + 1) * step]


def speech(seconds: float, chance: np.random.Generator) -> Floats:
    text = " ".join(chance.choice(SCRIPT.split(), round(5 * seconds)))
    command = ["espeak-ng", "-v", str(chance.choice(VOICES)), "--stdout", text]
    sound = subprocess.run(command, capture_output=True, check=True).stdout
    return np.resize(decoded("-i", "-", sound=sound), round(seconds * RATE))


def piece(file: Path, alteration: str, chance: np.random.Generator) -> tuple[Floats, dict]:
    """The sound, and what the annotations say of it."""
    ratio = 1 + chance.choice([-1, 1]) * chance.uniform(0.02, 0.12)
    tempo = ratio if alteration in ("speed", "tempo") else 1
    pitch = {"speed": ratio, "pitch": 2 ** (chance.choice([-3, -2, -1, 1, 2, 4, 7]) / 12)}
    effect = {
        "speed": f"aresample={RATE},asetrate={RATE * ratio:.0f}",
        "tempo": f"atempo={ratio}",
        "pitch": f"rubberband=pitch={pitch['pitch']}",
        "filter": "highpass=400,highpass=400,lowpass=2500,lowpass=2500",
    }.get(alteration, "anull")
    start, seconds = chance.uniform(10, 70), chance.uniform(8, 35) * tempo
    samples = decoded("-ss", start, "-t", seconds, "-i", file, "-af", effect)
    if alteration == "talk":  # over its start, its end or all of it, with the music 6 dB down
        half = len(samples) // 2
        under = (slice(half), slice(half, None), slice(None))[chance.integers(3)]
        samples[under] = samples[under] / 2 + speech(len(samples[under]) / RATE, chance)
    return samples, {
        "reference_id": file.stem,
        "reference_begin": round(start, 2),
        "reference_end": round(start + seconds, 2),
        "tempo": round(100 * tempo),
        "pitch": round(1200 * np.log2(pitch.get(alteration, 1))),
        "alteration": alteration,
    }


def programme(
    known: list[Path], unknown: list[Path], chance: np.random.Generator
) -> tuple[Floats, list[dict]]:
    parts, rows = [], []
    for number in chance.permutation(len(known))[:PIECES_PER_PROGRAMME]:
        filler, seconds = chance.choice(["speech", "speech", "music", ""]), chance.uniform(3, 15)
        if filler == "speech":
            parts.append(speech(seconds, chance))
        elif filler == "music":
            file = unknown[chance.integers(len(unknown))]
            parts.append(decoded("-ss", 5, "-t", seconds, "-i", file))
        samples, row = piece(known[number], str(chance.choice(ALTERATIONS)), chance)
        start = sum(map(len, parts)) / RATE
        end = start + len(samples) / RATE
        rows.append(row | {"query_begin": round(start, 2), "query_end": round(end, 2)})
        parts.append(samples)
    return np.concatenate([*parts, speech(5, chance)]), rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("known", "unknown", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--pieces", type=int, default=120)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    known, unknown = (sorted(folder.rglob("*.mp3")) for folder in (options.known, options.unknown))
    chance, annotations = np.random.default_rng(options.seed), []
    (options.out / "queries").mkdir(parents=True, exist_ok=True)
    for number in range(options.pieces // PIECES_PER_PROGRAMME):
        samples, rows = programme(known, unknown, chance)
        file = options.out / "queries" / f"programme{number}.mp3"
        sound = samples.astype(np.float32).tobytes()
        ffmpeg("-f", "f32le", "-ar", RATE, "-i", "-", "-b:a", "64k", file, sound=sound)
        annotations += [{"query_id": file.stem} | row for row in rows]
    with (options.out / "annotations.csv").open("w", newline="") as table:
        writer = csv.DictWriter(table, list(annotations[0]))
        writer.writeheader()
        writer.writerows(annotations)


if __name__ == "__main__":
    main()
