"""Where the networks run, and at what precision."""

import logging
from functools import cache

import torch

from model.errors import SamesongError


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is the first CUDA device if this build of torch can compute on it, else the CPU."""
    if name != "auto":
        return _working_device(name)
    if torch.cuda.is_available():
        try:
            return _working_device("cuda")
        except SamesongError as error:
            logging.getLogger(__name__).warning("using the CPU, since %s", error)
    return torch.device("cpu")


def _working_device(name: str) -> torch.device:
    try:
        # A card that is too old for the build takes tensors, and fails only at its first kernel.
        probe = torch.ones(1, device=name)
        probe.item()
        return probe.device
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0]
        raise SamesongError(f"the device {name!r} cannot be used: {cause}") from error


def use_threads(count: int) -> None:
    torch.set_num_threads(max(count, 1))


def mixed_precision(device: torch.device) -> torch.autocast:
    """Float16 where it is safe on CUDA; float32 throughout anywhere else."""
    return torch.autocast("cuda", torch.float16, enabled=device.type == "cuda")


def convolution_precision(device: torch.device) -> torch.autocast:
    """For running large convolutions, which also gain from a processor's own bfloat16."""
    if device.type == "cpu" and has_bfloat16():
        return torch.autocast("cpu", torch.bfloat16)
    return mixed_precision(device)


def has_bfloat16() -> bool:
    return torch.cpu._is_avx512_bf16_supported()


@cache
def has_int8() -> bool:
    """Without VNNI and oneDNN, products of 8-bit integers are slow, or their sums can overflow."""
    return torch.cpu._is_vnni_supported() and torch.backends.mkldnn.is_available()
