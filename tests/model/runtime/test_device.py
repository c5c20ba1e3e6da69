import pytest
import torch

from model.errors import SamesongError
from model.runtime.device import choose_device

CAUSE = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def old_card(monkeypatch):
    """A card that torch finds, and has no kernels for."""

    def ones(*shape, device):
        raise RuntimeError(f"{CAUSE}\nFor debugging consider passing CUDA_LAUNCH_BLOCKING=1")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", ones)


def test_auto_leaves_a_card_that_cannot_compute_and_says_why(old_card, caplog):
    assert choose_device("auto") == torch.device("cpu")
    assert caplog.messages == [f"using the CPU, since the device 'cuda' cannot be used: {CAUSE}"]


def test_a_card_that_was_asked_for_is_not_replaced(old_card):
    with pytest.raises(SamesongError, match="no kernel image"):
        choose_device("cuda:1")


@pytest.mark.parametrize("name", ["gpu", "cuda:99", "meta", "hpu"])
def test_a_device_that_cannot_compute_is_refused(name):
    with pytest.raises(SamesongError, match=f"the device '{name}' cannot be used"):
        choose_device(name)
