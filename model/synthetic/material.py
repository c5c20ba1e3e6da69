"""The scores and instrument recordings that synthetic covers are made from, in one file."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator
from safetensors.numpy import load_file, save_file
from scipy.signal import resample_poly

from model.arrays import Floats
from model.runtime.files import replacing
from model.synthetic.chance import pick
from model.synthetic.compose import complete, compose
from model.synthetic.instruments import Band, formula_band
from model.synthetic.song import Song

# How often each source is drawn, in tenths. None stands for a newly composed song.
SOURCES = ["pop909"] * 2 + ["openewld"] + ["mcgill-billboard"] * 3 + [None] * 4


@dataclass(frozen=True)
class Material:
    band: Band
    scores: dict[str, list[Song]]

    def draw_song(self, rng: Generator, seconds: float) -> Song:
        """A passage that lasts `seconds` at its written tempo."""
        collection = self.scores.get(pick(rng, SOURCES) or "")
        song = pick(rng, collection) if collection else compose(rng, 192)
        tempo = song.beats_per_minute * float(np.exp(rng.normal(0, 0.1)))
        beats = int(seconds * tempo / 60) + 1
        first_bar = int(rng.integers(max(song.beats - beats, 16) // song.beats_per_bar))
        passage = replace(
            song.excerpt(first_bar * song.beats_per_bar, beats), beats_per_minute=tempo
        )
        return complete(rng, passage) if collection else passage


def save_material(path: Path, recordings: dict[str, Floats], scores: dict[str, list[Song]]) -> None:
    arrays = {f"band/{role}": tones.astype(np.float16) for role, tones in recordings.items()}
    for name, songs in scores.items():
        arrays[f"melodies/{name}"] = np.concatenate([s.melody for s in songs], dtype=np.float32)
        arrays[f"chords/{name}"] = np.concatenate([s.chords for s in songs], dtype=np.int8)
        arrays[f"songs/{name}"] = np.array(
            [[len(s.melody), s.beats, s.beats_per_bar, round(s.beats_per_minute)] for s in songs]
        )
    with replacing(path) as partial:
        save_file(arrays, partial)


def load_material(path: Path | None) -> Material:
    """Without a file, songs are composed and played on instruments made from formulas."""
    band = dict(formula_band())
    arrays = load_file(path) if path else {}
    scores = {}
    for key, array in arrays.items():
        kind, name = key.split("/")
        if kind == "band":
            tones = resample_poly(array.astype(np.float32), 2, 1, axis=-1)
            band[name] = np.concatenate([band[name], tones], dtype=np.float32)
        elif kind == "songs":
            melodies = np.split(arrays[f"melodies/{name}"].astype(float), array[:-1, 0].cumsum())
            chords = np.split(arrays[f"chords/{name}"].astype(int), array[:-1, 1].cumsum())
            scores[name] = [
                Song(melody, progression, bar, tempo)
                for melody, progression, (bar, tempo) in zip(
                    melodies, chords, array[:, 2:].tolist(), strict=True
                )
            ]
    return Material(band, scores)
