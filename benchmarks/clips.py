"""Two checks with known answers: noisy clips of real recordings, and generated covers.

python benchmarks/clips.py FOLDER [--distractors DIR]...
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.signal import fftconvolve

from indexer.catalogue import Catalogue
from indexer.ingest.discovery import discover
from indexer.ingest.run import ingest
from indexer.search.comparison import compare
from indexer.search.queries import identify
from indexer.storage.settings import Settings
from model.arrays import Floats
from model.audio.decoding import Audio
from model.audio.stream import open_sound
from model.checkpoints import load_bundled
from model.synthetic.perform import Reading
from model.synthetic.tunes import play_tune
from model.units import SAMPLE_RATE

CLIP_SECONDS, CLIPS_PER_TRACK = 10, 3
REVERB_SECONDS, SNR_DB = 0.5, 5
COVERS = 100


def read_samples(path: Path) -> Floats:
    with path.open("rb") as file, open_sound(file, np.inf) as sound:
        return np.concatenate(list(sound.samples()))


def in_a_noisy_room(rng: Generator, samples: Floats) -> Floats:
    """A random clip, with as much reverberation as direct sound, and pink noise."""
    length = CLIP_SECONDS * SAMPLE_RATE
    clip = samples[int(rng.uniform(0.1, 0.9) * (len(samples) - length)) :][:length]
    decay = 10 ** np.linspace(0, -3, int(REVERB_SECONDS * SAMPLE_RATE))
    room = rng.normal(size=len(decay)) * decay
    heard = clip + fftconvolve(clip, room / np.linalg.norm(room))[:length]
    hz = np.fft.rfftfreq(length, 1 / SAMPLE_RATE)
    noise = np.fft.irfft(np.fft.rfft(rng.normal(size=length)) / np.sqrt(hz.clip(30)))
    return heard + noise * (heard.std() / noise.std() * 10 ** (-SNR_DB / 20))


def noisy_clips(folder: Path, distractors: list[Path]) -> None:
    rng, outcomes = np.random.default_rng(0), []
    with tempfile.TemporaryDirectory() as data:
        catalogue = Catalogue(Settings(data_dir=Path(data), database_url=None))
        ingest(catalogue, discover([folder, *distractors]).labels)
        for file in discover([folder]).labels:
            samples = read_samples(file)
            for _ in range(CLIPS_PER_TRACK):
                clip = Audio.of(in_a_noisy_room(rng, samples))
                (best,) = identify(catalogue, clip, 1, None).candidates
                right = best.track.filename == file.name
                outcomes.append((right, right and best.verdict.relation == "same_recording"))
    first, named = np.mean(outcomes, axis=0)
    print(f"{len(outcomes)} noisy clips: {first:.1%} in first place, {named:.1%} same_recording")


def known_covers() -> None:
    """A passage of a cover against its whole original."""
    rng, model, outcomes = np.random.default_rng(0), load_bundled(), []
    for number in range(5000, 5000 + COVERS):
        reading = Reading(int(rng.integers(-5, 7)), float(np.exp(rng.uniform(-0.25, 0.25))))
        original, cover = play_tune(number, Reading()), play_tune(number, reading, take=1)
        first_beat = int(rng.integers(48))
        beats = [first_beat, first_beat + 80]
        start, end = (cover.beat_seconds[beats] * SAMPLE_RATE).astype(int)
        passage = Audio.of(cover.samples[start:end])
        found = compare("", model, passage, Audio.of(original.samples)).verdict.alignment
        assert found
        in_cover = np.array([found.query_start_seconds, found.query_end_seconds])
        in_track = np.array([found.track_start_seconds, found.track_end_seconds])
        mapped = np.interp(
            in_cover + start / SAMPLE_RATE, cover.beat_seconds, original.beat_seconds
        )
        other = Audio.of(play_tune(number + COVERS, Reading()).samples)
        outcomes.append(
            (
                compare("", model, Audio.of(cover.samples), other).verdict.is_match,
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--distractors", type=Path, action="append", default=[])
    options = parser.parse_args()
    known_covers()
    noisy_clips(options.folder, options.distractors)
