"""A stock of songs, each sung several times, and of bands to mix them with."""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import torch
from torch import Tensor

from model.arrays import Floats
from model.runtime.device import use_threads
from model.runtime.processes import core_count, spawning
from model.training.words.singer import render, set_to_music
from model.training.words.speech import readings
from model.training.words.studio import CHUNK_HOPS, Mixes, mixed

RENDITIONS = 3
TEXTS_PER_TASK = 50

Text = Sequence[Floats]  # the samples of one or more speakers of the same words


@dataclass(frozen=True)
class Songs:
    voices: Tensor  # float16 (songs, renditions, samples), at a power of 1
    positions: Tensor  # in the text, or negative in a rest: (songs, renditions, hops)
    music: Tensor  # the samples of all bands, end to end

    @classmethod
    def of(
        cls, texts: Sequence[Text], bands: Sequence[Floats], count: int, device: torch.device
    ) -> Self:
        """About `count` songs, made on all cores."""
        tasks = -(-len(texts) // TEXTS_PER_TASK)
        task = partial(sing, count=-(-count // tasks))
        with ProcessPoolExecutor(core_count(), spawning(), use_threads, (1,)) as pool:
            sung = pool.map(task, range(tasks), (texts[first::tasks] for first in range(tasks)))
            parts = [[torch.from_numpy(array).to(device) for array in part] for part in sung]
        voices, positions = map(torch.cat, zip(*parts, strict=True))
        music = torch.from_numpy(np.concatenate([band / band.std() for band in bands]))
        return cls(voices, positions, music.half().to(device))

    def mixes(self, count: int, quieter_decibels: float = 0) -> Mixes:
        """One rendition of each of `count` songs, then another of each."""
        songs = torch.randperm(len(self.voices))[:count]
        sides = [
            mixed(self.voices[songs, own], self.positions[songs, own], self.music, quieter_decibels)
            for own in torch.rand(RENDITIONS, len(songs)).argsort(0)[:2]
        ]
        return Mixes(*map(torch.cat, zip(*sides, strict=True)))


def sing(seed: int, texts: Sequence[Text], count: int) -> tuple[Floats, Floats]:
    rng, spoken = np.random.default_rng(seed), list(map(readings, texts))
    songs = (set_to_music(rng, spoken, CHUNK_HOPS) for _ in range(count))
    sung = (render(rng, lines, CHUNK_HOPS) for lines in songs for _ in range(RENDITIONS))
    voices, positions = zip(*sung, strict=True)
    shape = count, RENDITIONS, -1
    return np.array(voices, np.float16).reshape(shape), np.array(positions, "f").reshape(shape)
