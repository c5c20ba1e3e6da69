"""Invent chord progressions, melodies and riffs in the manner of pop, rock and blues."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from model.arrays import Floats, Ints
from model.synthetic.chance import pick
from model.synthetic.song import (
    LENGTH,
    PITCH,
    ROOT,
    START,
    Song,
    chord,
    chord_tones,
    fitting_scale,
    notes,
    scale_ladder,
)

# Chords as (semitones above the tonic, quality), repeated by how common they are.
MAJOR = [(0, "maj")] * 6 + [(5, "maj")] * 5 + [(7, "maj")] * 4 + [(9, "min")] * 3
MAJOR += [(2, "min"), (2, "min7"), (4, "min"), (7, "7"), (2, "maj"), (4, "7"), (10, "maj")]
MINOR = [(0, "min")] * 5 + [(10, "maj"), (8, "maj"), (5, "min"), (3, "maj")] * 2
MINOR += [(7, "min"), (7, "7"), (5, "maj")]
ROCK = [(0, "maj")] * 4 + [(0, "7"), (0, "5"), (7, "maj"), (3, "maj"), (8, "maj")]
ROCK += [(5, "maj"), (10, "maj")] * 3
TWELVE_BARS = [0, 0, 0, 0, 5, 5, 0, 0, 7, 5, 0, 0]
# Loops that countless songs share. Only the melody tells such songs apart.
WORN_LOOPS = [
    [(0, "maj"), (7, "maj"), (9, "min"), (5, "maj")],
    [(9, "min"), (5, "maj"), (0, "maj"), (7, "maj")],
    [(0, "maj"), (9, "min"), (5, "maj"), (7, "maj")],
    [(0, "maj"), (5, "maj"), (7, "maj"), (5, "maj")],
    [(0, "min"), (10, "maj"), (8, "maj"), (10, "maj")],
    [(0, "maj"), (5, "maj")],
    [(0, "maj"), (10, "maj")],
    [(0, "min7")],
    [(0, "7")],
]
RIFF_INTERVALS = [0, 0, 0, 0, 7, 7, 12, 10, 5, 3, 4, 9, 2, -2, -5]
STEPS = [0, 0, 0, 0, 1, 1, 1, -1, -1, -1, -1, 2, -2, -2, 3, -3]


def compose(rng: Generator, beats: int) -> Song:
    """A new song of the given length."""
    beats_per_bar = pick(rng, [4] * 11 + [3])
    tonic = int(rng.integers(12))
    vocabulary = pick(rng, [MAJOR, MAJOR, MAJOR, MINOR, ROCK, ROCK, None])
    progression: list[tuple[int, str]] = []
    while len(progression) < beats:
        progression += (
            _section(rng, vocabulary, beats_per_bar) if vocabulary else _blues(rng, beats_per_bar)
        )
    chords = np.array([chord(tonic + root, quality) for root, quality in progression[:beats]])
    tempo = float(np.clip(115 * np.exp(rng.normal(0, 0.22)), 66, 180))
    return complete(rng, Song(np.zeros((0, 4)), chords, beats_per_bar, tempo))


def complete(rng: Generator, song: Song) -> Song:
    """Give a song a melody if it has none, and sometimes a riff."""
    if not len(song.melody):
        song = replace(song, melody=_melody(rng, song))
    if rng.random() < 0.15:  # an introduction, or a break for the band
        starts = song.melody[:, START]
        song = replace(song, melody=song.melody[abs(starts / song.beats - rng.random()) > 0.3])
    return replace(song, riff=invent_riff(rng, song)) if rng.random() < 0.4 else song


def invent_riff(rng: Generator, song: Song) -> Floats:
    """A figure of one or two bars, repeated through the song."""
    period = song.beats_per_bar * pick(rng, [1, 2, 2])
    starts = _rhythm(rng, 0, period, pick(rng, [[0.5, 0.5, 1], [0.5, 1, 1, 1.5], [0.5]]))
    intervals = np.array([0] + [pick(rng, RIFF_INTERVALS) for _ in starts[1:]])
    repeats = np.arange(0, song.beats, period)[:, None]
    riff = notes(repeats + starts, np.diff(starts, append=period), intervals)
    return riff[riff[:, START] < song.beats]


def _section(rng: Generator, vocabulary: list[tuple[int, str]], bar: int) -> list[tuple[int, str]]:
    if rng.random() < 0.35:
        beats_each = int(bar * pick(rng, [0.5, 1, 1, 2]))
        worn = [name for name in pick(rng, WORN_LOOPS) for _ in range(beats_each)]
        return worn * max(1, 16 * bar // len(worn))
    beats = bar * pick(rng, [2, 4, 4, 4, 8, 8])
    usual_beats = bar * pick(rng, [0.5, 1, 1, 1, 1, 2, 2, 4])
    loop: list[tuple[int, str]] = []
    while len(loop) < beats:
        loop += [pick(rng, vocabulary)] * max(1, int(usual_beats * pick(rng, [0.5, 1, 1, 1, 2])))
    return loop[:beats] * pick(rng, [1, 2, 2, 2, 4] if beats < 8 * bar else [1, 1, 2])


def _blues(rng: Generator, bar: int) -> list[tuple[int, str]]:
    roots = list(TWELVE_BARS)
    roots[1], roots[9], roots[11] = pick(rng, [0, 5]), pick(rng, [5, 5, 7]), pick(rng, [0, 7])
    quality = pick(rng, ["7", "7", "maj"])
    return [(root, quality) for root in roots for _ in range(bar)]


def _rhythm(rng: Generator, start: float, end: float, lengths: list[float]) -> Floats:
    starts = [start]
    while (start := start + pick(rng, lengths)) < end:
        starts.append(start)
    return np.array(starts, float)


def _melody(rng: Generator, song: Song) -> Floats:
    """Two-bar phrases, which tend to come back when their chords do."""
    period = 2 * song.beats_per_bar
    ladder = scale_ladder(_singing_scale(rng, song.chords))
    centre = int(np.searchsorted(ladder, 64))
    sung_over: dict[bytes, list[Floats]] = {}
    phrases = []
    for first_beat in range(0, song.beats, period):
        chords = song.excerpt(first_beat, period).chords
        earlier = sung_over.setdefault(chords[:, ROOT].tobytes(), [])
        if not earlier or rng.random() < 0.55:
            rung = centre + pick(rng, [-3, -2, -1, 0, 0, 1, 2, 3])
            earlier.append(_phrase(rng, chords, ladder, rung, song.beats_per_minute))
            phrase = earlier[-1]
        else:
            phrase = pick(rng, earlier)
        if first_beat == 0 or rng.random() < 0.9:
            phrases.append(phrase + np.array([first_beat, 0, 0, 0]))
    melody = np.concatenate(phrases)
    return melody[melody[:, START] < song.beats]


def _singing_scale(rng: Generator, chords: Ints) -> Ints:
    major = fitting_scale(chords)
    home = np.bincount(chords[:, ROOT]).argmax()
    pentatonic = major[[0, 1, 2, 4, 5]]
    blues = (home + np.array([0, 3, 5, 7, 10])) % 12
    return pick(rng, [major, major, major, major, pentatonic, pentatonic, blues])


def _phrase(rng: Generator, chords: Ints, ladder: Ints, rung: int, tempo: float) -> Floats:
    beats = len(chords)
    patterns = [[0.5, 0.5, 0.5, 1], [0.5, 0.5, 1, 1, 1.5], [0.5, 1, 1, 2, 3]]
    patterns.append([0.25, 0.25, 0.5, 0.5, 0.75] if tempo < 105 else [0.5, 1, 1])
    end = beats * rng.uniform(0.5, 1)
    starts = _rhythm(rng, pick(rng, [0, 0, 0.5, 0.5, 1, 1.5, 2]), end, pick(rng, patterns))
    last_end = min(beats, starts[-1] + pick(rng, [0.5, 1, 1.5, 2, 3]))
    phrase = notes(starts, np.diff(starts, append=last_end), np.zeros(1))
    tones = chord_tones(chords).tolist()
    centre = rung
    steps = STEPS + [0] * pick(rng, [0, 0, 0, 8, 24])  # rock verses often stay on one note
    for note in phrase:
        rung = min(max(rung + pick(rng, steps), centre - 4), centre + 4)
        if rng.random() < (0.85 if note[LENGTH] >= 1 else 0.45):
            side = pick(rng, [-1, 1])
            nearby = (rung, rung + side, rung - side)
            rung = next((r for r in nearby if ladder[r] % 12 in tones[int(note[START])]), rung)
        note[PITCH] = ladder[rung]
    return phrase
