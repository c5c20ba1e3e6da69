"""The liberties that a performer takes with a song's melody and chords."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from model.arrays import Floats, Ints
from model.synthetic.chance import pick, wander
from model.synthetic.compose import invent_riff
from model.synthetic.song import (
    BASS,
    COLOUR,
    LENGTH,
    PITCH,
    ROOT,
    START,
    THIRD,
    Song,
    fitting_scale,
    scale_ladder,
)


def interpret(rng: Generator, song: Song, key_shift: int, freedom: float) -> Song:
    """Transpose and vary a song. `freedom` runs from 0, as written, to 1, a loose reading."""
    chords = song.chords.copy()
    chords[:, ROOT] = (chords[:, ROOT] + key_shift) % 12
    ladder = scale_ladder(fitting_scale(chords))
    melody = song.melody + np.array([0, 0, key_shift, 0])
    riff = song.riff
    if rng.random() < 0.2 + 0.3 * freedom:
        riff = invent_riff(rng, song) if rng.random() < 0.3 else riff[:0]
    return replace(
        song,
        melody=_vary_melody(rng, melody, ladder, freedom * rng.uniform(0.4, 1.2)),
        chords=_vary_chords(rng, chords, ladder, freedom * rng.uniform(0, 1.2)),
        riff=riff,
    )


def move_in_scale(pitches: Floats, steps: Ints | int, ladder: Ints) -> Floats:
    rungs = np.clip(np.searchsorted(ladder, pitches) + steps, 0, len(ladder) - 1)
    return np.where(steps == 0, pitches, ladder[rungs])


def _vary_melody(rng: Generator, melody: Floats, ladder: Ints, freedom: float) -> Floats:
    melody = melody[rng.random(len(melody)) > 0.12 * freedom]
    count = len(melody)
    if count < 2:
        return melody
    changed = rng.random(count) < freedom * np.where(melody[:, LENGTH] < 1, 0.4, 0.2)
    steps = changed * rng.choice([-2, -1, -1, 1, 1, 2], count)
    melody[:, PITCH] = move_in_scale(melody[:, PITCH], steps, ladder)
    melody[:, START] += freedom * (0.3 * wander(rng, count, 2) + rng.normal(0, 0.08, count))
    melody[:, LENGTH] *= np.where(melody[:, LENGTH] > 1, rng.uniform(0.4, 1.3, count), 1.1)

    ornaments = melody[(melody[:, LENGTH] > 0.7) & (rng.random(count) < 0.5 * freedom)]
    delay = ornaments[:, LENGTH] * rng.uniform(0.3, 0.8, len(ornaments))
    ornaments[:, START] += delay
    ornaments[:, LENGTH] -= delay / 2
    turns = rng.choice([-2, -1, -1, -1, 0, 1], len(ornaments))
    ornaments[:, PITCH] = move_in_scale(ornaments[:, PITCH], turns, ladder)

    melody = np.concatenate([melody, ornaments])
    melody = melody[np.argsort(melody[:, START])]
    melody[:-1, LENGTH] = np.minimum(melody[:-1, LENGTH], np.diff(melody[:, START]))
    return melody[melody[:, LENGTH] > 0.05]


def _vary_chords(rng: Generator, chords: Ints, ladder: Ints, freedom: float) -> Ints:
    """Each distinct chord is replaced the same way wherever it stands, as an arranger would."""
    distinct, where = np.unique(chords, axis=0, return_inverse=True)
    for row in distinct:
        rung = int(np.searchsorted(ladder, row[ROOT] + 24))
        if rng.random() < 0.2 * freedom:
            rung += pick(rng, [-2, -2, 2, 3, 4])
            row[ROOT], row[COLOUR], row[BASS] = ladder[rung] % 12, 12, 0
            row[THIRD:COLOUR] = ladder[[rung + 2, rung + 4]] - ladder[rung]
        if rng.random() < 0.5 * freedom:
            row[COLOUR] = pick(rng, [12, 12, 14, ladder[rung + 6] - ladder[rung]])
        if rng.random() < 0.12 * freedom:
            row[THIRD] = pick(rng, [2, 5, 7])
        if rng.random() < 0.2 * freedom:
            row[BASS] = pick(rng, [0, 0, row[THIRD], 7])
    varied = distinct[where.ravel()]
    for beat in np.flatnonzero(rng.random(len(varied)) < 0.04 * freedom):
        held = varied[beat] if rng.random() < 0.6 else pick(rng, list(distinct))
        varied[beat : beat + pick(rng, [2, 4])] = held
    return varied
