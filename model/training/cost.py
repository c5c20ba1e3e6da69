"""What triplet training will take on this machine, scaled up from one small step."""

import copy
import time
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from model.networks.vinet import VINet
from model.recogniser import Recogniser
from model.runtime.device import mixed_precision
from model.training.recipes import Recipe
from model.training.triplet import SEGMENT_CROP_COLUMNS
from model.units import BINS

TRIAL_CROPS = {"cpu": 2, "cuda": 24}  # with fewer, a GPU mostly waits for its next kernel
WEIGHT_COPIES = 5  # the weights, their gradients, Adam's two moments and the best epoch
IDLE_BYTES = 700 * 2**20  # a worker with its libraries loaded


@dataclass(frozen=True)
class Cost:
    memory_bytes: int
    seconds: float


def training_cost(base: Recogniser, recipe: Recipe, tracks: int) -> Cost:
    """For `tracks` to learn from. Reading them and switching to the new model come on top."""
    analyser = base.music.analyser
    embedder = VINet(recipe.width) if recipe.width else copy.deepcopy(analyser.embedder)
    columns = embedder.context_columns if isinstance(embedder, VINet) else SEGMENT_CROP_COLUMNS
    crop = np.random.default_rng(0).random((columns, BINS), np.float32)
    if not isinstance(embedder, VINet):
        (crop,) = analyser.embedder_inputs([crop])
    count = TRIAL_CROPS.get(base.device.type, TRIAL_CROPS["cpu"])
    crops = torch.from_numpy(np.stack([crop] * count)).to(base.device)
    embedder.to(base.device).train()

    kept_bytes = _step(embedder, crops)  # the first step also prepares the kernels
    started = time.perf_counter()
    _step(embedder, crops)
    crop_seconds = (time.perf_counter() - started) / count

    batch = min(recipe.works_per_batch, tracks) * recipe.versions_per_work
    weight_bytes = sum(weight.nbytes for weight in embedder.parameters())
    batch_bytes = kept_bytes * batch / count
    return Cost(
        round(IDLE_BYTES + WEIGHT_COPIES * weight_bytes + batch_bytes),
        crop_seconds * tracks * recipe.versions_per_work * recipe.epochs,
    )


def _step(embedder: nn.Module, crops: Tensor) -> int:
    """Forward and backward. Returns the bytes of the activations that were kept in between."""
    kept: dict[int, int] = {}

    def note(tensor: Tensor) -> Tensor:
        storage = tensor.untyped_storage()
        kept[storage.data_ptr()] = storage.nbytes()
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(note, lambda t: t), mixed_precision(crops.device):
        loss = embedder(crops).sum()
    loss.backward()
    loss.item()  # waits for a GPU
    weights = {weight.untyped_storage().data_ptr() for weight in embedder.parameters()}
    return sum(size for address, size in kept.items() if address not in weights)
