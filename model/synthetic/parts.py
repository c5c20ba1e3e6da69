"""What each member of a band plays. Every function returns notes, timed in beats."""

import numpy as np
from numpy.random import Generator

from model.arrays import Floats, Ints
from model.synthetic.chance import pick
from model.synthetic.song import (
    BASS,
    GAIN,
    LENGTH,
    PITCH,
    ROOT,
    START,
    Song,
    chord_tones,
    fitting_scale,
    notes,
    scale_ladder,
)

KICK, SNARE, HAT, OPEN_HAT, RIDE, CRASH, LOW_TOM, HIGH_TOM = range(8)


def bass_line(rng: Generator, song: Song) -> Floats:
    lowest = int(rng.integers(27, 37))
    if len(song.riff) and rng.random() < 0.5:
        return riff(song, lowest + 2)
    starts, lengths = _pulse(rng, song, pick(rng, [0.5, 0.5, 1, 1, 2]), rng.uniform(0.3, 1))
    chords = _chords_at(song, starts)
    pitches = _fold(chords[:, ROOT] + chords[:, BASS], lowest)
    roams = (rng.random(len(starts)) < pick(rng, [0, 0.1, 0.3, 0.6])) & (starts % 4 > 0)
    other = chord_tones(chords)[np.arange(len(starts)), rng.choice([1, 2, 2, 3], len(starts))]
    passing = rng.choice(fitting_scale(song.chords), len(starts))
    other = np.where(rng.random(len(starts)) < 0.3, passing, other)
    pitches = np.where(roams, _fold(other, lowest + 3), pitches)
    return notes(starts, lengths * rng.uniform(0.6, 1), pitches)


def riff(song: Song, lowest: int) -> Floats:
    figure = song.riff.copy()
    figure[:, PITCH] += _fold(_chords_at(song, figure[:, START])[:, ROOT], lowest)
    return figure


def strummed_chords(rng: Generator, song: Song) -> Floats:
    starts, lengths = _pulse(rng, song, pick(rng, [0.5, 0.5, 1, 2]), rng.uniform(0.3, 1))
    voicings = _voicings(rng, _chords_at(song, starts))
    sweep = np.arange(voicings.shape[1]) * rng.uniform(0, 0.03)
    held = lengths * pick(rng, [0.4, 0.8, 1, 1, 1])
    return notes(starts[:, None] + sweep, held[:, None], voicings)


def held_chords(rng: Generator, song: Song) -> Floats:
    starts, lengths = _pulse(rng, song, 2 * song.beats_per_bar, 1)
    return notes(starts[:, None], lengths[:, None], _voicings(rng, _chords_at(song, starts)))


def broken_chords(rng: Generator, song: Song) -> Floats:
    starts, lengths = _pulse(rng, song, pick(rng, [0.25, 0.5, 0.5, 0.5, 1]), 0.9)
    voicings = _voicings(rng, _chords_at(song, starts))
    order = np.resize(rng.integers(voicings.shape[1], size=pick(rng, [3, 4, 8])), len(starts))
    return notes(starts, lengths * rng.uniform(1, 4), voicings[np.arange(len(starts)), order])


def power_chords(rng: Generator, song: Song) -> Floats:
    starts, lengths = _pulse(rng, song, pick(rng, [0.5, 0.5, 1, 2]), rng.uniform(0.4, 1))
    roots = _fold(_chords_at(song, starts)[:, ROOT], int(rng.integers(38, 46)))
    fifths = np.where(starts % 2 >= 1, pick(rng, [7, 7, 7, 9]), 7)  # 9 makes it a boogie
    pitches = np.stack([roots, roots + fifths, roots + 12], axis=1)
    return notes(starts[:, None], lengths[:, None] * rng.uniform(0.6, 1), pitches)


def fills(rng: Generator, song: Song) -> Floats:
    """An improvised line that belongs to this performance alone."""
    step = pick(rng, [0.25, 0.5, 0.5, 1, 2])
    starts = np.arange(0, song.beats, step)
    bars = (starts // song.beats_per_bar).astype(int)
    playing = (rng.random(bars[-1] + 1) < rng.uniform(0.2, 0.9))[bars]
    starts = starts[playing & (rng.random(len(starts)) < 0.7)]
    ladder = scale_ladder(fitting_scale(song.chords))
    walk = abs(np.cumsum(rng.integers(-2, 3, len(starts))) % 20 - 10)
    pitches = ladder[np.searchsorted(ladder, rng.integers(50, 70)) + walk]
    return notes(starts, np.minimum(np.diff(starts, append=song.beats), 3 * step), pitches)


def drum_beat(rng: Generator, song: Song) -> Floats:
    """Pitches number the pieces of the kit."""
    eighths = np.arange(2 * song.beats)
    in_bar = eighths % (2 * song.beats_per_bar)
    extra = np.resize(rng.random(4 * song.beats_per_bar), len(eighths))
    in_fill = (eighths % 32 >= 29) & (rng.random(len(eighths)) < 0.5)
    hits = [
        (KICK, (in_bar % 4 == 0) | (extra < 0.2), 1.0),
        (SNARE, (in_bar % 4 == 2) if rng.random() < 0.8 else (in_bar == 4), rng.uniform(0.4, 1.4)),
        (pick(rng, [HAT, HAT, OPEN_HAT, RIDE]), in_bar % pick(rng, [1, 1, 2]) == 0, 0.3),
        (CRASH, (in_bar == 0) & (rng.random(len(eighths)) < 0.15), 0.5),
        (pick(rng, [LOW_TOM, HIGH_TOM]), in_fill | (extra > pick(rng, [1, 1, 0.7])), 0.8),
    ]
    beat = []
    for piece, struck, gain in hits:
        strokes = notes(eighths[struck] / 2, 1.0, np.array(piece))
        strokes[:, GAIN] = gain
        strokes[:, LENGTH] = 3 if piece == CRASH else 1
        beat.append(strokes)
    return np.concatenate(beat)


def _pulse(rng: Generator, song: Song, step: float, density: float) -> tuple[Floats, Floats]:
    """Starts and lengths of a repeating rhythm that also marks every change of chord."""
    grid = np.arange(0, song.beats, step, dtype=float)
    pattern = rng.random(max(1, int(song.beats_per_bar * pick(rng, [1, 2]) / step))) < density
    changes = np.flatnonzero(np.diff(song.chords, axis=0, prepend=-1).any(axis=1))
    starts = np.union1d(grid[np.resize(pattern, len(grid))], changes)
    return starts, np.diff(starts, append=song.beats)


def _chords_at(song: Song, beats: Floats) -> Ints:
    return song.chords[beats.astype(int)]


def _fold(pitches: Ints, lowest: int) -> Ints:
    """Move pitches by octaves into the octave that starts at `lowest`."""
    return lowest + (pitches - lowest) % 12


def _voicings(rng: Generator, chords: Ints) -> Ints:
    lowest = int(rng.integers(47, 66))
    tones = chord_tones(chords)
    voices = [np.sort(_fold(tones[:, : pick(rng, [3, 4, 4])], lowest), axis=1)]
    if rng.random() < 0.55:
        voices.insert(0, _fold(tones[:, :1], max(lowest - 14, 36)))
    if rng.random() < 0.3:
        voices.append(voices[-1][:, :2] + 12)
    return np.concatenate(voices, axis=1)
