"""The key, tempo and edges that are reported for generated covers, whose truth is known.

python benchmarks/clips.py
"""

from functools import partial
from pathlib import Path

import numpy as np

from indexer.search.comparison import compare
from model.arrays import Floats
from model.audio.decoding import Audio
from model.audio.reading.stream import open_sound
from model.checkpoints import load_bundled
from model.synthetic.perform import Reading
from model.synthetic.tunes import play_tune
from model.units import SAMPLE_RATE

COVERS = 100


def read_samples(path: Path) -> Floats:
    with path.open("rb") as file, open_sound(file, np.inf) as sound:
        return np.concatenate(list(sound.samples()))


def known_covers() -> None:
    """A passage of a cover against its whole original."""
    rng, model, outcomes = np.random.default_rng(0), load_bundled(), []
    as_query, as_track = (partial(Audio.of, extractors=model.extractors(q)) for q in (True, False))
    for number in range(5000, 5000 + COVERS):
        reading = Reading(int(rng.integers(-5, 7)), float(np.exp(rng.uniform(-0.25, 0.25))))
        original, cover = play_tune(number, Reading()), play_tune(number, reading, take=1)
        first_beat = int(rng.integers(48))
        beats = [first_beat, first_beat + 80]
        start, end = (cover.beat_seconds[beats] * SAMPLE_RATE).astype(int)
        passage = as_query(cover.samples[start:end])
        found = compare("", model, passage, as_track(original.samples)).verdict.alignment
        assert found
        in_cover = np.array([found.query_start_seconds, found.query_end_seconds])
        in_track = np.array([found.track_start_seconds, found.track_end_seconds])
        mapped = np.interp(
            in_cover + start / SAMPLE_RATE, cover.beat_seconds, original.beat_seconds
        )
        other = as_track(play_tune(number + COVERS, Reading()).samples)
        outcomes.append(
            (
                compare("", model, as_query(cover.samples), other).verdict.is_match,
                found.key_shift_semitones == reading.key_shift_semitones,
                abs(found.tempo_ratio / reading.tempo_ratio - 1) < 0.03,
                abs(in_track - mapped).max() <= 1,
                abs(in_track - original.beat_seconds[beats]).max() <= 1,
            )
        )
    mistaken, key, tempo, correspond, edges = np.mean(outcomes, axis=0)
    print(f"{COVERS} pairs of different generated songs: {mistaken:.0%} matched")
    print(
        f"{COVERS} generated covers: key {key:.0%}, tempo within 3% {tempo:.0%}, query and track"
        f" times correspond within 1 s {correspond:.0%}, both edges within 1 s {edges:.0%}"
    )


if __name__ == "__main__":
    known_covers()
