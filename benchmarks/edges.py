"""Fit the weights that find a version's edges, and judge them on works that the fit did not see.

    python benchmarks/edges.py DATASET CLIPS... [--seed N]

The songs of DATASET, one folder per work, and generated tunes are played whole and in pieces,
between one another, CLIPS, speech, noise and silence. A random part of each stands for its match.
The weights are printed as `TimelineSettings` holds them. It needs espeak-ng and ffmpeg.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from recordings_programme import RATE, decoded, speech, trimmed
from scipy.special import expit
from soxr import resample

from indexer.scans.timeline.edges import Course, cut_log_odds, cuts, likeliest_end
from indexer.scans.timeline.sound import Sound
from model.arrays import Floats
from model.checkpoints import load_bundled
from model.features import extract
from model.matching.timeline import TimelineSettings
from model.recogniser import Recogniser
from model.runtime.processes import tune_process
from model.synthetic.perform import Reading
from model.synthetic.tunes import play_tune
from model.units import FRAME_SECONDS, SAMPLE_RATE

WHOLE_ROUNDS, PIECE_ROUNDS, SONGS_PER_PROGRAMME, FOLDS = 4, 3, 10, 4
BETWEEN = [*["speech", "clip"] * 2, *[""] * 3, "silence", "silence clip", "clip speech", "noise"]
BEYOND_SECONDS = 75  # past the true edge, which is searched too
TUNES, GENERATED = 40, -1  # their number, and their work, which is fitted on and not judged

Song = tuple[int, Floats]  # its work, and its samples


@dataclass(frozen=True)
class Side:
    work: int
    course: Course
    misses: Floats  # how many frames each place lies beyond the true edge


def filler(kind: str, clips: list[Path], chance: np.random.Generator) -> Floats:
    if kind == "speech":
        return speech(chance.uniform(4, 15), chance)
    if kind == "clip":
        return decoded("-ss", 1, "-t", chance.uniform(10, 50), "-i", chance.choice(clips))
    if kind == "noise":
        return chance.normal(0, 0.04, round(chance.uniform(4, 12) * RATE))
    return chance.normal(0, 1e-4, round(chance.uniform(0.5, 4) * RATE))


def programme(songs: list[Floats], clips: list[Path], chance: np.random.Generator) -> tuple:
    """The sound, and each song's edges. One change of music in five is a crossfade."""
    parts = [("clip", filler("clip", clips, chance))]
    for song in songs:
        parts.append(("song", song))
        parts += [(kind, filler(kind, clips, chance)) for kind in chance.choice(BETWEEN).split()]
    parts.append(("clip", filler("clip", clips, chance)))
    sound = np.zeros(sum(len(samples) for _, samples in parts), np.float32)
    borders, before, end = [], "", 0
    for kind, samples in parts:
        samples = samples * 10 ** (chance.uniform(-3, 3) / 20)
        is_faded = {before, kind} <= {"song", "clip"} and chance.random() < 0.2
        fade = np.linspace(0, 1, round(chance.uniform(1, 3) * RATE) if is_faded else 0)
        start, before = end - len(fade), kind
        samples[: len(fade)] = samples[: len(fade)] * fade + sound[start:end] * fade[::-1]
        borders.append((start + len(fade) / 2) / RATE)
        sound[start : (end := start + len(samples))] = samples
    return sound[:end], [borders[n : n + 2] for n, (kind, _) in enumerate(parts) if kind == "song"]


def running_orders(files: list[Path], chance: np.random.Generator) -> Iterator[list[Song]]:
    """A song may come back after a short other one. Generated tunes are a medley by one band."""
    works = sorted({file.parent for file in files})
    real = [(works.index(file.parent), trimmed(decoded("-i", file))) for file in files]
    tunes = [(GENERATED, tune(number, chance)) for number in range(1000, 1000 + TUNES)]
    rounds = [(real, True)] * WHOLE_ROUNDS + [(real, False), (tunes, False)] * PIECE_ROUNDS
    for songs, is_whole in rounds:
        order = chance.permutation(len(songs))
        for numbers in np.array_split(order, len(songs) // SONGS_PER_PROGRAMME):
            if not is_whole:
                numbers[2::3] = numbers[:-2:3]
            chosen = [songs[number] for number in numbers]
            yield [(work, song if is_whole else piece(song, chance)) for work, song in chosen]


def tune(number: int, chance: np.random.Generator) -> Floats:
    reading = Reading(int(chance.integers(-5, 7)), chance.uniform(0.85, 1.15))
    samples = resample(
        play_tune(number, reading, int(chance.integers(4))).samples, SAMPLE_RATE, RATE
    )
    return samples * (0.08 / samples.std())


def sides(
    recogniser: Recogniser, songs: list[Song], clips: list[Path], chance: np.random.Generator
) -> Iterator[Side]:
    samples, spans = programme([samples for _, samples in songs], clips, chance)
    extractors = recogniser.music.extractors(query=True)
    recogniser.music.encode(
        [features := extract([resample(samples, RATE, SAMPLE_RATE)], extractors)]
    )
    sound = Sound.of(recogniser, features)
    for (work, _), (start, end) in zip(songs, spans, strict=True):
        first = start + min(chance.exponential(0.12), 0.5) * (end - start)
        last = end - min(chance.exponential(0.2), 0.6) * (end - first)
        for inner, outer, edge, way in ((last, first, start, -1), (first, last, end, 1)):
            course = sound.course(inner, outer, edge + way * BEYOND_SECONDS)
            yield Side(work, course, way * (course.seconds - edge) / FRAME_SECONDS)


def piece(song: Floats, chance: np.random.Generator) -> Floats:
    rest = song[round(chance.uniform(0.1, 0.5) * len(song)) :]
    return rest[: round(chance.uniform(15, 75) * RATE)]


def logistic(values: Floats, truths: Floats, ridge: float) -> Floats:
    """By damped Newton steps. The last column is all ones."""
    weights, penalty = np.zeros(values.shape[1]), np.diag([ridge] * (values.shape[1] - 1) + [0])
    for _ in range(25):
        chances = expit(values @ weights)
        curvature = (values.T * (chances * (1 - chances))) @ values + penalty
        step = np.linalg.solve(curvature, values.T @ (truths - chances) - penalty @ weights)
        weights += step / max(abs(step).max() / 2, 1)
    return weights


def fitted(examples: list[Side]) -> TimelineSettings:
    """First what marks a cut, and then which of the cuts are ends."""
    names = list(examples[0].course.cues)
    courses = [side.course for side in examples]
    cues = np.concatenate([np.column_stack(list(c.cues.values()))[c.first :] for c in courses])
    misses = np.concatenate([side.misses[side.course.first :] for side in examples])
    is_clear = (misses <= 6) & ((abs(misses) < 0.75) | (abs(misses) > 1.5))
    mean, spread = cues[is_clear].mean(0), cues[is_clear].std(0)
    scores = (cues[is_clear] - mean) / spread
    values = np.column_stack([scores, scores**2, np.ones(len(scores))])
    weights = logistic(values, abs(misses[is_clear]) < 0.75, 5)
    linear, square = weights[:-1].reshape(2, -1) / [spread, spread**2]
    pairs = np.column_stack([linear - 2 * square * mean, square]).round(3).tolist()
    bias = round(float(weights[-1] - linear @ mean + square @ mean**2), 3)
    settings = TimelineSettings(cue_weights=dict(zip(names, pairs, strict=True)), cue_bias=bias)
    rows, truths = [], []
    for side in examples:
        places, values = cuts(cut_log_odds(side.course.cues, settings), side.course)
        misses = side.misses[places]
        rows.append(values[misses < 3])
        truths.append(misses[misses < 3] > -3)
    weights = logistic(np.concatenate(rows), np.concatenate(truths), 0.1)
    return replace(settings, cut_weights=tuple(weights.round(3).tolist()))


def cross_validate(examples: list[Side]) -> None:
    outcomes = []
    for fold in range(FOLDS):
        unseen = range(fold, len(examples), FOLDS)
        settings = fitted([side for side in examples if side.work not in unseen])
        for side in (side for side in examples if side.work in unseen):
            last = int(abs(side.misses - BEYOND_SECONDS / FRAME_SECONDS).argmin())
            place, chance = likeliest_end(side.course, last, False, settings)
            outcomes.append((abs(side.misses[place]) * FRAME_SECONDS <= 1, chance))
    is_right, chances = np.array(outcomes).T
    for least in (0, 0.8, 0.9, 0.95):
        kept = is_right[chances >= least]
        print(f"confidence from {least}: {len(kept)} edges, {kept.mean():.1%} within 1 s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("clips", type=Path, nargs="+")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    tune_process()
    files = sorted(options.dataset.rglob("*.mp3"))
    clips = sorted(file for folder in options.clips for file in folder.rglob("*.mp3"))
    recogniser, chance = load_bundled(), np.random.default_rng(options.seed)
    orders = running_orders(files, chance)
    examples = [side for songs in orders for side in sides(recogniser, songs, clips, chance)]
    cross_validate(examples)
    settings = fitted(examples)
    for name in ("cue_weights", "cue_bias", "cut_weights"):
        print(name, "=", getattr(settings, name))


if __name__ == "__main__":
    main()
