"""Perform a song: choose a line-up, play every part, and mix."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from model.arrays import Floats, Ints
from model.runtime.kernels import kernel
from model.synthetic import parts
from model.synthetic.chance import decibels, pick, wander
from model.synthetic.instruments import Band, play, strike
from model.synthetic.interpret import interpret, move_in_scale
from model.synthetic.song import (
    GAIN,
    LENGTH,
    PITCH,
    START,
    Song,
    fitting_scale,
    scale_ladder,
)
from model.synthetic.voice import sing
from model.units import SAMPLE_RATE


@dataclass(frozen=True)
class Reading:
    """How one performance departs from the written song."""

    key_shift_semitones: int = 0
    tempo_ratio: float = 1.0
    freedom: float = 0.3  # from 0 to 1: how much melody, chords and timing are varied
    detune_semitones: float = 0.0
    accompanied: bool = True


@dataclass(frozen=True)
class Performance:
    samples: Floats  # float32 at SAMPLE_RATE
    beat_seconds: Floats  # when each beat falls, and when the last one ends
    melody: Floats  # the notes as sung, in seconds
    chords: Ints  # as played, one row per beat


def perform(rng: Generator, song: Song, band: Band, reading: Reading) -> Performance:
    song = interpret(rng, song, reading.key_shift_semitones, reading.freedom)
    session = _Session(rng, song, band, reading)
    melody = session.add_melody()
    if reading.accompanied or not len(melody):
        session.add_accompaniment()
    return Performance(session.master(), session.beat_seconds, melody, song.chords)


class _Session:
    """One recording in progress. Levels are in dB relative to a typical lead voice."""

    def __init__(self, rng: Generator, song: Song, band: Band, reading: Reading) -> None:
        self.rng, self.song, self.band, self.reading = rng, song, band, reading
        drift = np.exp(0.04 * reading.freedom * wander(rng, song.beats, 6))
        seconds_per_beat = 60 / song.beats_per_minute / reading.tempo_ratio
        self.beat_seconds = np.cumsum([0, *(seconds_per_beat * drift / drift.mean())])
        self.offbeat = pick(rng, [0.5, 0.5, 0.5, 0.5, 0.58, 0.66])
        self.length = int(self.beat_seconds[-1] * SAMPLE_RATE)
        self.dry, self.reverberant = np.zeros((2, self.length), np.float32)

    def add_melody(self) -> Floats:
        rng = self.rng
        melody = self._timed(self.song.melody)
        if len(melody) < 2 or rng.random() < 0.04 * self.reading.freedom:
            return melody[:0]
        melody[:, PITCH] += 12 * round((rng.uniform(54, 69) - melody[:, PITCH].mean()) / 12)
        level = decibels(rng, 0, 3.5)
        if rng.random() < (0.1 if self.reading.accompanied else 0.4):
            self._mix(self._play("lead", melody), level)
            return melody
        sloppiness = rng.uniform(0.1, 0.5 + 0.8 * self.reading.freedom)
        self._mix(self._sing(melody, sloppiness), level)
        ladder = scale_ladder(fitting_scale(self.song.chords))
        for _ in range(pick(rng, [0, 0, 0, 0, 1, 1, 2])):
            harmony = melody.copy()
            steps = pick(rng, [0, 0, 2, 2, -2, -3, 4, 7])
            harmony[:, PITCH] = move_in_scale(melody[:, PITCH], steps, ladder)
            self._mix(self._sing(harmony, sloppiness), level * decibels(rng, -6, 3), rests=0.4)
        return melody

    def add_accompaniment(self) -> None:
        rng, song = self.rng, self.song
        line_up = pick(rng, ["solo", "pop", "pop", "pop", "rock", "rock"])
        if line_up != "solo" or rng.random() < 0.25:
            bass = self._play("bass", self._timed(parts.bass_line(rng, song)))
            self._mix(bass, decibels(rng, -1, 4), rests=0.05, reverb=0.1)
        if line_up != "solo":
            strokes = self._timed(parts.drum_beat(rng, song))
            drums = strike(rng, self._instrument("drums"), strokes, self.length)
            self._mix(drums, decibels(rng, -2, 4), rests=0.05, reverb=0.4)
        styles = [parts.strummed_chords] * 3 + [parts.broken_chords] * 2 + [parts.held_chords] * 2
        if line_up == "rock":
            styles = [parts.power_chords] * 3 + [parts.strummed_chords] * 2 + styles[-3:-1]
        for layer in range(pick(rng, [1, 1, 2] if line_up == "solo" else [1, 2, 2, 3])):
            style = pick(rng, styles)
            held = style is parts.held_chords
            sound = self._play("pad" if held else "chords", self._timed(style(rng, song)))
            if line_up == "rock" and not held and rng.random() < 0.7:
                sound = _overdrive(sound, decibels(rng, 8, 8))
            self._mix(sound, decibels(rng, -4 - 2 * layer, 4), rests=0.25 if layer else 0.03)
        if len(song.riff):
            figure = self._timed(parts.riff(song, int(rng.integers(40, 62))))
            self._mix(self._play("chords", figure), decibels(rng, -4, 4), rests=0.2)
        for _ in range(pick(rng, [0, 0, 1, 1, 2])):
            self._add_fills()

    def master(self) -> Floats:
        rng = self.rng
        delays = (rng.uniform(0.025, 0.11, 6) * SAMPLE_RATE).astype(np.int64)
        room = _reverberate(self.reverberant, delays, rng.uniform(0.4, 2.5))
        mix = self.dry + room * (decibels(rng, -9, 5) * _level(self.reverberant) / _level(room))
        hiss = np.diff(rng.random(self.length + 1, np.float32)) * 2.5
        mix += hiss * (_level(mix) * decibels(rng, -34, 9))
        return _overdrive(mix, decibels(rng, -12, 5)) * 0.7

    def _add_fills(self) -> None:
        line = self._timed(parts.fills(self.rng, self.song))
        if len(line) > 1:
            sung = self.rng.random() < 0.2
            sound = self._sing(line, 0.4) if sung else self._play("lead", line)
            self._mix(sound, decibels(self.rng, -8, 4))

    def _timed(self, notes: Floats) -> Floats:
        """Turn beats into seconds, with swing and human unevenness."""
        half_beats = np.arange(2 * self.song.beats + 1) / 2
        swung = np.floor(half_beats) + (half_beats % 1 > 0) * self.offbeat
        seconds = np.interp(swung, np.arange(self.song.beats + 1), self.beat_seconds)
        timed = notes.copy()
        timed[:, START] = np.interp(notes[:, START], half_beats, seconds)
        ends = np.interp(notes[:, START] + notes[:, LENGTH], half_beats, seconds)
        timed[:, LENGTH] = ends - timed[:, START]
        timed[:, GAIN] *= self.rng.lognormal(0, 0.25, len(notes))
        return timed

    def _tuned(self, notes: Floats) -> Floats:
        detune = self.reading.detune_semitones + self.rng.normal(0, 0.05)
        return notes + np.array([0, 0, detune, 0])

    def _instrument(self, role: str) -> Floats:
        return self.band[role][self.rng.integers(len(self.band[role]))]

    def _play(self, role: str, notes: Floats) -> Floats:
        return play(self.rng, self._instrument(role), self._tuned(notes), self.length)

    def _sing(self, notes: Floats, sloppiness: float) -> Floats:
        return sing(self.rng, self._tuned(notes), self.length, sloppiness)

    def _mix(self, sound: Floats, gain: float, rests: float = 0, reverb: float = 1) -> None:
        """Add a part, which sits out the share `rests` of the four-bar sections."""
        sound *= gain / _level(sound)
        edges = self.beat_seconds[:: 4 * self.song.beats_per_bar] * SAMPLE_RATE
        for section in np.split(sound, edges[1:].astype(int)):
            section *= 0 if self.rng.random() < rests else decibels(self.rng, 0, 1.5)
        self.dry += sound
        self.reverberant += reverb * sound


def _level(sound: Floats) -> float:
    return float(np.sqrt(sound @ sound / len(sound))) + 1e-9


def _overdrive(sound: Floats, drive: float) -> Floats:
    return np.tanh(sound * (drive / _level(sound)))


@kernel(fastmath=True)
def _reverberate(sound: Floats, delays: Ints, decay_seconds: float) -> Floats:
    """A bank of echoes, each of which fades by 60 dB in `decay_seconds`."""
    room = np.zeros_like(sound)
    for delay in delays:
        feedback = np.float32(10 ** (-3 * delay / SAMPLE_RATE / decay_seconds))
        line = np.zeros(delay, np.float32)
        for first in range(0, len(sound), delay):
            heard, played = room[first : first + delay], sound[first : first + delay]
            for i in range(len(heard)):
                heard[i] += line[i]
                line[i] = played[i] + feedback * line[i]
    return room
