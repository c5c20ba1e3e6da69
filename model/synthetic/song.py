"""A song as a lead sheet: what its versions have in common."""

from dataclasses import dataclass, field, replace

import numpy as np

from model.arrays import Floats, Ints

# Columns of a note array. Time is in beats in a song, and in seconds in a performance.
START, LENGTH, PITCH, GAIN = range(4)
# Columns of a chord array: the root's pitch class, then semitones above it.
ROOT, THIRD, FIFTH, COLOUR, BASS = range(5)

MAJOR_SCALE = np.array([0, 2, 4, 5, 7, 9, 11])
# Third, fifth and added tone. A plain triad doubles its root.
QUALITIES = {
    "maj": (4, 7, 12),
    "min": (3, 7, 12),
    "7": (4, 7, 10),
    "maj7": (4, 7, 11),
    "min7": (3, 7, 10),
    "maj6": (4, 7, 9),
    "min6": (3, 7, 9),
    "sus2": (2, 7, 12),
    "sus4": (5, 7, 12),
    "dim": (3, 6, 12),
    "hdim7": (3, 6, 10),
    "aug": (4, 8, 12),
    "5": (7, 7, 12),
}


def chord(root: int, quality: str, bass: int = 0) -> tuple[int, ...]:
    return (root % 12, *QUALITIES[quality], bass % 12)


def chord_tones(chords: Ints) -> Ints:
    """The four pitch classes of each chord, root first: (..., 4)."""
    intervals = chords[..., :BASS].copy()
    intervals[..., ROOT] = 0
    return (chords[..., ROOT, None] + intervals) % 12


def notes(starts: Floats, lengths: Floats | float, pitches: Floats | Ints) -> Floats:
    """A note array of shape (n, 4), at full gain."""
    return np.stack(np.broadcast_arrays(starts, lengths, pitches, 1.0), axis=-1).reshape(-1, 4)


def fitting_scale(chords: Ints) -> Ints:
    """The major scale that holds most of the chords' tones, as pitch classes from its tonic."""
    counts = np.bincount(chord_tones(chords).ravel(), minlength=12)
    scales = (np.arange(12)[:, None] + MAJOR_SCALE) % 12
    return scales[counts[scales].sum(1).argmax()]


def scale_ladder(scale: Ints) -> Ints:
    """Every MIDI pitch of a scale, ascending."""
    return np.sort((scale + 12 * np.arange(11)[:, None]).ravel())


@dataclass(frozen=True)
class Song:
    melody: Floats  # notes, in order
    chords: Ints  # one row per beat
    beats_per_bar: int
    beats_per_minute: float
    # An instrumental figure. Pitches are relative to the root of the chord that is sounding.
    riff: Floats = field(default_factory=lambda: np.zeros((0, 4)))

    @property
    def beats(self) -> int:
        return len(self.chords)

    def excerpt(self, first_beat: int, beats: int) -> "Song":
        """Cut out a passage. A song that is too short is played again from its start."""
        rounds = np.arange((first_beat + beats) // self.beats + 1) * self.beats

        def cut(part: Floats) -> Floats:
            repeated = np.tile(part, (len(rounds), 1))
            repeated[:, START] += np.repeat(rounds, len(part)) - first_beat
            return repeated[(repeated[:, START] >= 0) & (repeated[:, START] < beats)]

        chords = self.chords[(first_beat + np.arange(beats)) % self.beats]
        return replace(self, melody=cut(self.melody), chords=chords, riff=cut(self.riff))
