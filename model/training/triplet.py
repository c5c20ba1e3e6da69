"""The Discogs-VINet triplet trainer, for either embedder."""

import copy
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, distributed, nn

from model.arrays import Floats
from model.evaluation.collection import Collection
from model.evaluation.ranking import evaluate
from model.networks.vinet import VINet
from model.recogniser import Recogniser
from model.runtime.progress import Epoch, Progress, Report
from model.signals.music.analysis import Analyser
from model.signals.music.similarity import Embeddings, similarities
from model.training.loop import Batch, Plan, fit, rank, world_size
from model.training.recipes import Recipe
from model.training.sampler import Sampler
from model.training.split import Split, tracks_of
from model.units import COLUMNS_PER_FRAME

SEGMENT_CROP_COLUMNS = 1024  # two minutes: two versions' crops should share a verse or a chorus
CACHED_TRACKS = 2000  # whose frames are kept between epochs: about 300 MB


def train(
    base: Recogniser,
    recipe: Recipe,
    collection: Collection,
    split: Split,
    folder: Path,
    report: Report,
) -> tuple[Recogniser, list[Epoch]]:
    """A new model with the best epoch's weights. All but the embedder is that of `base`."""
    torch.manual_seed(recipe.seed)
    embedder = VINet(recipe.width) if recipe.width else copy.deepcopy(base.music.analyser.embedder)
    recogniser = base.with_embedder(embedder, base.trained_works | split.training)
    training, validation = (
        tracks_of(collection, split.training),
        tracks_of(collection, split.validation),
    )
    sampler = Sampler(training.works, recipe)
    crops = _Crops(training, sampler, recogniser.music.analyser)

    def validate() -> float:
        def relay(progress: Progress) -> None:
            report(Progress("validating", progress.done, progress.total))

        return evaluate(recogniser, validation, 0, relay).map

    plan = Plan(
        recipe.epochs,
        sampler.steps_per_epoch,
        recipe.seed,
        crops.batch,
        lambda step: recipe.rate(step // sampler.steps_per_epoch),
        validate,
    )
    task, optimizer = TripletTask(embedder, recipe.margin), torch.optim.Adam(embedder.parameters())
    return recogniser, fit(task, optimizer, plan, folder / "triplet.pt", "training", report)


def triplet_loss(distances: Tensor, works: Tensor, positives: Tensor, margin: float) -> Tensor:
    """Every item is an anchor, with the given positive and its nearest item of another work."""
    to_positive = distances.gather(1, positives[:, None])[:, 0]
    to_negative = distances.masked_fill(works[:, None] == works, torch.inf).amin(1)
    return (to_positive - to_negative + margin).relu().mean()


def distances_between(embeddings: Tensor) -> Tensor:
    """For (items, segments, dimensions). With one segment each, the Euclidean distances."""
    items = Embeddings.of_batch(embeddings)
    return (2 - 2 * similarities(items, items)).clamp(min=1e-8).sqrt()


class TripletTask(nn.Module):
    def __init__(self, embedder: nn.Module, margin: float) -> None:
        super().__init__()
        self.embedder, self.margin = embedder, margin

    def forward(self, crops: Tensor, works: Tensor, positives: Tensor) -> Tensor:
        embeddings = _gather(self.embedder(crops))[: len(works)]
        with torch.autocast(crops.device.type, enabled=False):
            return triplet_loss(distances_between(embeddings), works, positives, self.margin)


def _gather(own: Tensor) -> Tensor:
    """The embeddings of all processes, so that negatives are mined in the whole batch."""
    if world_size() == 1:
        return own
    parts = [torch.empty_like(own) for _ in range(world_size())]
    distributed.all_gather(parts, own.detach().contiguous())
    # Gradients are averaged over the processes, and here they must add up.
    parts[rank()] = own.detach() + world_size() * (own - own.detach())
    return torch.cat(parts)


class _Crops:
    """Cut from what the embedder is given of the whole track, as it is in a search."""

    def __init__(self, collection: Collection, sampler: Sampler, analyser: Analyser) -> None:
        self.sampler, embedder = sampler, analyser.embedder
        self.pads = isinstance(embedder, VINet)
        self.length = SEGMENT_CROP_COLUMNS // COLUMNS_PER_FRAME
        if isinstance(embedder, VINet):
            self.length = embedder.context_columns

        @lru_cache(0 if self.pads else CACHED_TRACKS)
        def whole(track: int) -> Floats:
            return analyser.embedder_inputs([collection.tracks[track].cqt()])[0]

        self.whole = whole

    def batch(self, step: int, rng: Generator) -> Batch:
        """This process's share of the crops, with the labels of the whole batch."""
        tracks, positives = self.sampler.batch(step)
        shares = np.resize(tracks, (world_size(), -(-len(tracks) // world_size())))
        crops = np.stack([self._crop(track, rng) for track in shares[rank()]])
        return tuple(map(torch.from_numpy, (crops, self.sampler.works[tracks], positives)))

    def _crop(self, track: int, rng: Generator) -> Floats:
        whole = self.whole(track)
        crop = whole[int(rng.integers(max(len(whole) - self.length, 0) + 1)) :][: self.length]
        missing = [(0, self.length - len(crop))] + [(0, 0)] * (crop.ndim - 1)
        # VINet is defined with silence after a short track. Silent segments would all match.
        return np.pad(crop, missing) if self.pads else np.pad(crop, missing, "wrap")
