"""Pairs of performances of one passage, as pooled CQTs with everything that is true of them."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from model.arrays import Ints
from model.runtime.files import replacing
from model.signals.music.cqt import pooled_cqt
from model.signals.music.stored_cqt import COLUMN, Packed, pack
from model.synthetic.chance import pick
from model.synthetic.material import Material, load_material
from model.synthetic.non_music import non_music
from model.synthetic.perform import Reading, perform
from model.synthetic.song import LENGTH, PITCH, START, Song, chord_tones
from model.units import COLUMN_SECONDS

CLIP_COLUMNS = 256
CLIP_SECONDS = CLIP_COLUMNS * COLUMN_SECONDS
NO_MELODY = 12
PAIRS_PER_TASK = 100
NON_MUSIC_PERIOD = 25  # every 25th pair, from the first, holds no song
CLIP = np.dtype(
    [
        ("cqt", COLUMN, CLIP_COLUMNS),
        ("beat", "<f4", CLIP_COLUMNS),  # the place in the song
        ("melody", "u1", CLIP_COLUMNS),  # pitch class, or NO_MELODY
        ("chord", "u1", (CLIP_COLUMNS, 4)),  # pitch classes, root first
        ("key_shift", "i1"),
    ]
)


@dataclass(frozen=True)
class PairSet:
    material: Path | None
    count: int
    seed: int
    solo_share: float = 0  # of performances that are a melody alone


def write_pairs(
    path: Path, wanted: PairSet, workers: int, on_progress: Callable[[int], None]
) -> None:
    """Write an array of `CLIP` of shape (count, 2). It depends on the seed, not on `workers`."""
    count = wanted.count
    tasks = [range(i, min(i + PAIRS_PER_TASK, count)) for i in range(0, count, PAIRS_PER_TASK)]
    context = multiprocessing.get_context("spawn")
    with (
        replacing(path) as unfinished,
        ProcessPoolExecutor(workers, context, torch.set_num_threads, (1,)) as pool,
    ):
        pairs = np.lib.format.open_memmap(unfinished, "w+", CLIP, (count, 2))
        for task, made in zip(tasks, pool.map(partial(_make, wanted), tasks), strict=True):
            pairs[task.start : task.stop] = made
            on_progress(task.stop)
        pairs.flush()
        del pairs  # Windows cannot rename a file while it is mapped


def song_numbers(count: int) -> Ints:
    """Which of `count` pairs hold a song."""
    return np.flatnonzero(np.arange(count) % NON_MUSIC_PERIOD)


def make_pair(rng: Generator, material: Material, solo_share: float = 0) -> Packed:
    tempo_ratios = np.exp(rng.normal(0, pick(rng, [0.05, 0.1, 0.1, 0.18]), 2).clip(-0.35, 0.35))
    song = material.draw_song(rng, CLIP_SECONDS * tempo_ratios.max())
    solos = rng.random(2) < solo_share if solo_share else (False, False)
    takes = zip(tempo_ratios, solos, strict=True)
    return np.array([_clip(rng, material, song, ratio, solo) for ratio, solo in takes], CLIP)


_load_material_once = cache(load_material)


def _make(wanted: PairSet, numbers: range) -> Packed:
    material, made = _load_material_once(wanted.material), []
    for number in numbers:
        rng = np.random.default_rng([wanted.seed, number])
        if number % NON_MUSIC_PERIOD:
            made.append(make_pair(rng, material, wanted.solo_share))
        else:
            made.append(_non_music_pair(rng, material))
    return np.stack(made)


def _non_music_pair(rng: Generator, material: Material) -> Packed:
    pair = np.zeros(2, CLIP)
    for clip in pair:
        clip["cqt"] = pack(pooled_cqt(non_music(rng, material.band, CLIP_SECONDS))[:CLIP_COLUMNS])
    return pair


def _clip(
    rng: Generator, material: Material, song: Song, tempo_ratio: float, solo: bool
) -> tuple[object, ...]:
    beats = int(CLIP_SECONDS * song.beats_per_minute * tempo_ratio / 60) + 1
    detune = float(np.clip(rng.normal(0, pick(rng, [0.05, 0.05, 0.25])), -0.42, 0.42))
    reading = Reading(int(rng.integers(-6, 6)), tempo_ratio, rng.uniform(0.1, 1), detune, not solo)
    played = perform(rng, song.excerpt(0, beats), material.band, reading)

    seconds = (np.arange(CLIP_COLUMNS) + 0.4) * COLUMN_SECONDS
    beat = np.interp(seconds, played.beat_seconds, np.arange(beats + 1))
    melody = np.full(CLIP_COLUMNS, NO_MELODY)
    for note in played.melody:
        melody[(seconds >= note[START]) & (seconds < note[START] + note[LENGTH])] = note[PITCH] % 12
    chords = chord_tones(played.chords)[np.minimum(beat.astype(int), beats - 1)]
    cqt = pack(pooled_cqt(played.samples)[:CLIP_COLUMNS])
    return cqt, beat, melody, chords, reading.key_shift_semitones
