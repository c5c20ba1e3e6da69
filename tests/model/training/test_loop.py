from functools import partial

import pytest
import torch
from torch import nn

from model.runtime.progress import quietly
from model.training.loop import Plan, fit


class Line(nn.Linear):
    def __init__(self):
        super().__init__(1, 1)
        self.tuning = []

    def forward(self, x):
        self.tuning.append(torch.backends.cudnn.benchmark)
        return (super().forward(x) - 2 * x).square().mean()


def train(task, checkpoint, epochs, validate=None):
    plan = Plan(epochs, 3, 0, lambda *_: (torch.ones(4, 1),), lambda _: 0.1, validate)
    return fit(task, torch.optim.SGD(task.parameters()), plan, checkpoint, "training", quietly)


def test_a_run_without_loss_scaling_resumes_with_it(tmp_path, monkeypatch):
    """A CPU trains without a scaler, and a GPU with one."""
    train(Line(), tmp_path / "run.pt", 1)
    scaler = partial(torch.GradScaler, "cpu")
    monkeypatch.setattr(torch, "GradScaler", lambda enabled: scaler())
    resumed = Line()
    first, second = train(resumed, tmp_path / "run.pt", 2)
    assert len(resumed.tuning) == 3
    assert second.loss < first.loss
    assert torch.load(tmp_path / "run.pt")["scaler"]["scale"] > 1


def test_cudnn_tunes_its_kernels_only_during_a_step(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "benchmark", False)
    task = Line()

    def validate():
        task.tuning.append(torch.backends.cudnn.benchmark)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(task, tmp_path / "run.pt", 1, validate)
    assert task.tuning == [True, True, True, False]
    assert not torch.backends.cudnn.benchmark
