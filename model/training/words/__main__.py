"""Train the projection.

    python -m model.training.words SPEECH BANDS CROWD OUT.safetensors [SONGS]

SPEECH holds utterances of three seconds or more. Those with one name, in folders side by side, are
the same words from different speakers. BANDS holds music without singing. CROWD holds real songs,
which are only whitened on.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from model.arrays import Floats
from model.audio.reading.stream import open_sound
from model.features import extract
from model.published.words import words_signal
from model.signals.words.frames import COLUMNS_PER_FRAME
from model.signals.words.mel import BANDS, HOP_SAMPLES, HOPS_PER_COLUMN, MelExtractor
from model.signals.words.network import WordsNetwork
from model.training.words.fitting import Renditions, fit
from model.training.words.singer import REST, render, set_to_music
from model.training.words.speech import Utterance, readings
from model.units import SAMPLE_RATE

SONGS, RENDITIONS, UPDATES = 1100, 3, 300
HOPS_PER_FRAME = COLUMNS_PER_FRAME * HOPS_PER_COLUMN
LONGEST_SECONDS = 3600


def sing(
    network: WordsNetwork, texts: list[list[Utterance]], music: list[Floats], songs: int
) -> Renditions:
    rng, hops = np.random.default_rng(0), network.settings.chunk_frames * HOPS_PER_FRAME
    steps, positions = [], []
    for _ in range(songs):
        lines = set_to_music(rng, texts, hops)
        sounds, places = zip(
            *(render(rng, lines, music, hops) for _ in range(RENDITIONS)), strict=True
        )
        by_frame = np.reshape(places, (RENDITIONS, -1, HOPS_PER_FRAME))
        steps.append(heard(network, list(sounds)))
        positions.append(np.where((by_frame == REST).any(2), REST, by_frame.mean(2)))
    return Renditions(torch.stack(steps), torch.tensor(np.array(positions), dtype=torch.float32))


def heard(network: WordsNetwork, chunks: list[Floats]) -> Tensor:
    mels = [np.frombuffer(extract([c], {"mel": MelExtractor})["mel"], np.uint8) for c in chunks]
    return network.steps_of(torch.tensor(np.stack(mels)).unflatten(1, (-1, BANDS))).half()


def read(folder: str) -> dict[Path, Floats]:
    sounds = {}
    for path in sorted(path for path in Path(folder).rglob("*") if path.is_file()):
        with path.open("rb") as file, open_sound(file, LONGEST_SECONDS) as sound:
            sounds[path] = np.concatenate(list(sound.samples()))
    return sounds


def main(speech: str, bands: str, crowd: str, out: str, songs: int | str = SONGS) -> None:
    torch.manual_seed(0)
    network, alike = words_signal().network, defaultdict(list)
    for path, samples in read(speech).items():
        alike[path.parent.parent, path.name].append(samples[: 4 * SAMPLE_RATE])
    sung = sing(network, list(map(readings, alike.values())), [*read(bands).values()], int(songs))
    length = network.settings.chunk_frames * HOPS_PER_FRAME * HOP_SAMPLES
    real = [heard(network, [song[:length]]) for song in read(crowd).values() if len(song) >= length]
    projection = fit(sung, torch.cat(real), network.settings, UPDATES)
    safetensors.torch.save_file(projection.half().state_dict(), out)


if __name__ == "__main__":
    main(*sys.argv[1:])
