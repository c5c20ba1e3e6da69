"""The one training loop: mixed precision, checkpoints, validation, and torchrun."""

import copy
import gc
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from model.errors import SamesongError
from model.runtime.device import mixed_precision
from model.runtime.files import replacing
from model.runtime.progress import Epoch, Progress, Report

CHECKPOINT_SECONDS = 120
# The other processes wait this long while the first prepares features or validates.
PEER_TIMEOUT = timedelta(hours=48)

Batch = tuple[Tensor, ...]


@dataclass(frozen=True)
class Plan:
    """What to train on. Steps count from the start of training."""

    epochs: int
    steps_per_epoch: int
    seed: int
    batch: Callable[[int, Generator], Batch]
    learning_rate: Callable[[int], float]
    validate: Callable[[], float] | None = None  # higher is better

    @property
    def steps(self) -> int:
        return self.epochs * self.steps_per_epoch


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def world_size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


@contextmanager
def process_group(device: torch.device) -> Iterator[torch.device]:
    """Join the other processes if torchrun started us, and give this one's device."""
    if not distributed.is_torchelastic_launched():
        yield device
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    distributed.init_process_group(
        "nccl" if device.type == "cuda" else "gloo", timeout=PEER_TIMEOUT
    )
    try:
        yield device
        distributed.barrier()
    finally:
        gc.collect()  # a wrapper that still holds the group would abort the process at its exit
        distributed.destroy_process_group()


def wait_for_peers() -> None:
    if distributed.is_initialized():
        distributed.barrier()


def fit(
    task: nn.Module,
    optimizer: torch.optim.Optimizer,
    plan: Plan,
    checkpoint: Path,
    stage: str,
    report: Report,
) -> list[Epoch]:
    """Minimise `task(*batch)`, going on from the checkpoint if it exists.

    Every step's randomness follows from the seed and its number, so a resumed run ends as an
    unbroken one would. In the first process, `task` is left with its best epoch's weights.
    """
    run = _Run(task, optimizer, plan, checkpoint)
    saved_at = time.monotonic()
    for batch in _batches(plan, run.step, run.device):
        run.learn(batch)
        ends_epoch = run.step % plan.steps_per_epoch == 0
        if rank() == 0:
            if ends_epoch:
                run.end_epoch()
            if ends_epoch or time.monotonic() > saved_at + CHECKPOINT_SECONDS:
                run.save()
                saved_at = time.monotonic()
            report(Progress(stage, run.step, plan.steps, list(run.epochs)))
    if run.best:
        task.load_state_dict(run.best)
    task.eval()
    return run.epochs


def _batches(plan: Plan, first_step: int, device: torch.device) -> Iterator[Batch]:
    """Each batch is read while the one before is learned."""

    def read(step: int) -> Batch:
        batch = plan.batch(step, np.random.default_rng([plan.seed, rank(), step]))
        if device.type != "cuda":
            return batch
        with torch.cuda.device(device):  # a new thread would pin its memory through the first GPU
            return tuple(part.pin_memory() for part in batch)

    with ThreadPoolExecutor(1) as pool:
        coming = None
        for step in range(first_step, plan.steps):
            batch = coming.result() if coming else read(step)
            coming = pool.submit(read, step + 1) if step + 1 < plan.steps else None
            yield batch


@contextmanager
def _tuned_convolutions() -> Iterator[None]:
    """Let cuDNN time its kernels for each shape, which pays only while all crops have one."""
    before, torch.backends.cudnn.benchmark = torch.backends.cudnn.benchmark, True
    try:
        yield
    finally:
        torch.backends.cudnn.benchmark = before


class _Run:
    def __init__(
        self, task: nn.Module, optimizer: torch.optim.Optimizer, plan: Plan, checkpoint: Path
    ) -> None:
        self.task, self.optimizer, self.plan, self.checkpoint = task, optimizer, plan, checkpoint
        self.device = next(task.parameters()).device
        self.scaler = torch.GradScaler(enabled=self.device.type == "cuda")
        self.step = 0
        self.loss_sum = torch.zeros((), device=self.device)
        self.epochs: list[Epoch] = []
        self.best: dict[str, Any] = {}
        if checkpoint.exists():
            self._load()
        self.forward = DistributedDataParallel(task) if world_size() > 1 else task

    def learn(self, batch: Batch) -> None:
        torch.manual_seed(hash((self.plan.seed, rank(), self.step)) % 2**32)
        for group in self.optimizer.param_groups:
            group["lr"] = self.plan.learning_rate(self.step)
        self.task.train()
        self.optimizer.zero_grad()
        with _tuned_convolutions():
            with mixed_precision(self.device):
                loss = self.forward(*(part.to(self.device, non_blocking=True) for part in batch))
            self.scaler.scale(loss).backward()
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.loss_sum += loss.detach()
        self.step += 1

    def end_epoch(self) -> None:
        loss = self.loss_sum.item() / self.plan.steps_per_epoch
        if not np.isfinite(loss):
            raise SamesongError("training diverged: try a lower learning rate")
        self.loss_sum.zero_()
        self.task.eval()
        score = self.plan.validate() if self.plan.validate else None
        if score is not None and all(score >= (epoch.map or 0) for epoch in self.epochs):
            self.best = copy.deepcopy(self.task.state_dict())
        self.epochs.append(Epoch(len(self.epochs) + 1, loss, score))

    def save(self) -> None:
        state = {name: part.state_dict() for name, part in self._stateful().items()}
        position = {"step": self.step, "loss_sum": self.loss_sum, "best": self.best}
        with replacing(self.checkpoint) as path:
            torch.save({**state, **position, "epochs": [asdict(e) for e in self.epochs]}, path)

    def _load(self) -> None:
        saved = torch.load(self.checkpoint, self.device, weights_only=True)
        for name, part in self._stateful().items():
            if saved[name]:  # a run on a CPU leaves no state for a GPU's scaler
                part.load_state_dict(saved[name])
        self.step, self.loss_sum, self.best = saved["step"], saved["loss_sum"], saved["best"]
        self.epochs = [Epoch(**epoch) for epoch in saved["epochs"]]

    def _stateful(self) -> dict[str, Any]:
        return {"task": self.task, "optimizer": self.optimizer, "scaler": self.scaler}
