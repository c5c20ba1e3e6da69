"""Tune the encoder, and fit the projection.

    python -m model.training.words SPEECH BANDS CROWD OUT

SPEECH holds utterances of three seconds or more. Those with one name, in folders side by side, are
the same words from different speakers. BANDS holds music without singing. CROWD holds real songs,
which are only whitened on. The two files for model/weights are written to the folder OUT.
"""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from model.arrays import Floats
from model.audio.stream import open_sound
from model.published.words import DELTA, PROJECTION, whisper_network
from model.runtime.device import choose_device
from model.runtime.processes import tune_process
from model.signals.words.delta import changed
from model.signals.words.mel import HOP_SAMPLES
from model.signals.words.network import WordsNetwork
from model.training.words.fitting import fit
from model.training.words.songs import Songs
from model.training.words.studio import CHUNK_HOPS, levels_of
from model.training.words.tuning import Recipe, Tuner
from model.units import SAMPLE_RATE

SONGS = 840
LONGEST_SECONDS, UTTERANCE_SECONDS = 3600, 5


def train(
    network: WordsNetwork, songs: Songs, crowd: Iterable[Floats], recipe: Recipe
) -> dict[str, Tensor]:
    """Change a network that has Whisper's published weights, and give the encoder's delta."""
    teacher = WordsNetwork(replace(network.settings, fine_layers=network.settings.layers))
    teacher.whisper.load_state_dict(network.whisper.state_dict())
    tuner = Tuner(network, teacher.to(network.device), songs, recipe)
    for update, loss in enumerate(tuner.train()):
        print(f"update {update}: loss {loss:.2f}", file=sys.stderr)
    delta = {name: tensor.detach().half() for name, tensor in tuner.delta.items()}
    network.whisper.load_state_dict(changed(tuner.weights, delta))
    length = CHUNK_HOPS * HOP_SAMPLES
    chunks = (torch.tensor(song[None, :length]) for song in crowd if len(song) >= length)
    real = torch.cat([network.steps_of(levels_of(chunk)) for chunk in chunks])
    fit(network, tuner.head, songs, real, recipe.phrase_updates)
    return delta


def read(folder: str) -> Iterator[tuple[Path, Floats]]:
    for path in sorted(path for path in Path(folder).rglob("*") if path.is_file()):
        with path.open("rb") as file, open_sound(file, LONGEST_SECONDS) as sound:
            yield path, np.concatenate(list(sound.samples()))


def main(speech: str, bands: str, crowd: str, out: str) -> None:
    tune_process()
    torch.manual_seed(0)
    network, alike = whisper_network().to(choose_device()), defaultdict(list)
    for path, samples in read(speech):
        alike[path.parent.parent, path.name].append(samples[: UTTERANCE_SECONDS * SAMPLE_RATE])
    music = [samples for _, samples in read(bands)]
    songs = Songs.of(list(alike.values()), music, SONGS, network.device)
    delta = train(network, songs, (samples for _, samples in read(crowd)), Recipe())
    safetensors.torch.save_file(delta, Path(out, DELTA.name))
    safetensors.torch.save_file(network.projection.half().state_dict(), Path(out, PROJECTION.name))


if __name__ == "__main__":
    main(*sys.argv[1:])
