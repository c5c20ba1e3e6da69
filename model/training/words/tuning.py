"""Tune the encoder, and a head on it, to hear the same words through any voice and band.

The published encoder is the teacher. It has heard real singers, so the tuned one must make of a
mix what the teacher makes of it with a quieter band. Without that pull, it learns the synthetic
voices and forgets the real ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.func import functional_call
from torch.nn.functional import dropout1d, mse_loss

from model.signals.words.delta import changed
from model.signals.words.frames import DIMENSIONS
from model.signals.words.network import WordsNetwork
from model.training.words.contrast import contrast, descend
from model.training.words.head import OWN_STEPS, Head, frames_of, moving, principal
from model.training.words.songs import Songs
from model.training.words.studio import Mixes

FRAME_REACH = 6  # in hops of the text
REMEMBERED_MIXES = 400  # by the mean of each place in the chunk


@dataclass(frozen=True)
class Recipe:
    updates: int = 640
    phrase_updates: int = 200
    batch_songs: int = 4
    first_batches: int = 16  # from which the places and the principal directions are taken
    rank: int = 32
    learning_rate: float = 7e-4
    head_learning_rate: float = 2e-3
    head_channels: int = 192
    dropout: float = 0.2
    pull: float = 20.0  # towards the teacher, against the contrast
    quieter_decibels: float = 15.0  # of the teacher's band
    quiet_rests: float = 0.5  # so that a frame's length tells whether someone sings


class Tuner:
    def __init__(
        self, network: WordsNetwork, teacher: WordsNetwork, songs: Songs, recipe: Recipe
    ) -> None:
        self.network, self.teacher, self.songs, self.recipe = network, teacher, songs, recipe
        self.weights = network.whisper.state_dict()
        self.delta = _no_change(self.weights, recipe.rank)
        first = [self._mixes() for _ in range(recipe.first_batches)]
        steps = torch.cat([network.steps_of(mixes.levels) for mixes in first])
        taught = torch.cat([teacher.steps_of(mixes.clearer) for mixes in first])
        self.places = torch.stack([steps.mean(0).T, taught.mean(0).T])
        variances, axes = principal(moving(steps, self.places[0]))
        self.evening = axes * (variances + 0.1 * variances.mean())[:, None] ** -0.5
        # The head starts from the principal directions, which already tell some words apart.
        reduce = torch.eye(recipe.head_channels, len(axes))
        taps = torch.eye(DIMENSIONS, recipe.head_channels)[..., None] * torch.tensor(OWN_STEPS)
        self.reduce, self.taps = (
            (0.3 * weight + 0.01 * torch.randn_like(weight)).to(network.device).requires_grad_()
            for weight in (reduce, taps)
        )

    @property
    def head(self) -> Head:
        return Head(self.places[0], self.reduce.detach() @ self.evening, self.taps.detach())

    def train(self) -> Iterator[float]:
        """Yields each update's loss."""
        groups = [
            (self.recipe.learning_rate, list(self.delta.values())),
            (self.recipe.head_learning_rate, [self.reduce, self.taps]),
        ]
        return descend(self._loss, groups, self.recipe.updates)

    def _mixes(self) -> Mixes:
        return self.songs.mixes(self.recipe.batch_songs, self.recipe.quieter_decibels)

    def _loss(self) -> Tensor:
        recipe, mixes, weights = self.recipe, self._mixes(), changed(self.weights, self.delta)
        with torch.autocast(self.network.device.type, torch.bfloat16):
            steps = functional_call(self.network.whisper, weights, mixes.levels)
        both = torch.stack([steps, self.teacher.steps_of(mixes.clearer)])
        self.places = self.places.lerp(both.detach().mean(1).mT, len(steps) / REMEMBERED_MIXES)
        heard, target = (
            self.evening @ moving(*side) for side in zip(both, self.places, strict=True)
        )
        pull = mse_loss(heard, target.detach()) / target.detach().var()
        frames = frames_of(self.reduce @ dropout1d(heard, recipe.dropout), self.taps)
        powers, is_rest = frames.square().sum(1), (mixes.positions < 0).float()
        rests = (powers * is_rest).sum() / is_rest.sum().clamp(min=1) / powers.mean()
        agreement = contrast(frames, mixes.positions, FRAME_REACH)
        return agreement + recipe.pull * pull + recipe.quiet_rests * rests


def _no_change(weights: dict[str, Tensor], rank: int) -> dict[str, Tensor]:
    delta = {}
    for name, weight in weights.items():
        if weight.ndim == 1:
            delta[name] = torch.zeros_like(weight)
        else:
            inputs = weight[0].numel()
            delta[f"{name}.up"] = weight.new_zeros(len(weight), rank)
            delta[f"{name}.down"] = weight.new_empty(rank, inputs).normal_(0, inputs**-0.5)
    return {name: tensor.requires_grad_() for name, tensor in delta.items()}
