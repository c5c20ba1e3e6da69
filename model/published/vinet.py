"""The Discogs-VINet authors' checkpoints: where they are published, and how to read them."""

import hashlib
import io
import urllib.request
from dataclasses import dataclass
from http.client import HTTPException

import torch
from torch import Tensor

from model.checkpoints import CheckpointError, dump, load_bundled
from model.errors import SamesongError
from model.networks.vinet import VINet

COMMIT = "7975d06eafec59347560893ae9ffb296be608c41"
SOURCE = f"https://raw.githubusercontent.com/raraz15/Discogs-VINet/{COMMIT}/logs/checkpoints"
LARGEST_BYTES = 200_000_000
TIMEOUT_SECONDS = 60
# The first word of a checkpoint's keys tells which paper it is from, and so its context in hops.
CONTEXT_HOPS = {"front_end": 7600, "features": 8000}


@dataclass(frozen=True)
class Release:
    path: str
    git_blob_sha1: str


RELEASES = {
    "discogs-vinet-mirex": Release(
        "Discogs-VINet-MIREX-full_set/model_checkpoint.pth",
        "38d3439777fd5a532c17e654c3898608db8b027e",
    ),
    "discogs-vinet": Release(
        "Discogs-VINet/model_checkpoint.pth", "21dcb52b539ce211ce8d4a6c929fa3a4a0080d22"
    ),
}


def download(name: str, source: str | None = None) -> bytes:
    """A released checkpoint, from the pinned commit or from a mirror of its folder."""
    release = RELEASES[name]
    url = f"{(source or SOURCE).rstrip('/')}/{release.path}"
    try:
        with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            content = response.read(LARGEST_BYTES)
    except (OSError, ValueError, HTTPException) as error:
        raise SamesongError(f"could not download {url}: {error}") from error
    if hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest() != release.git_blob_sha1:
        raise CheckpointError(f"{url} is not the published file: its hash differs")
    return content


def convert(checkpoint: bytes) -> bytes:
    """One of the authors' checkpoints as a samesong model, with the bundled one's other parts."""
    return dump(load_bundled().with_embedder(read_vinet(checkpoint)))


def read_vinet(checkpoint: bytes) -> VINet:
    """Layers are matched by order and shape, since the two releases name them differently."""
    weights = _tensors(checkpoint)
    tensors = list(weights.values())
    layout = next(iter(weights)).removeprefix("module.").split(".")[0]
    if layout not in CONTEXT_HOPS or tensors[0].ndim != 4 or tensors[-1].ndim != 2:
        raise CheckpointError("not a Discogs-VINet checkpoint: its layers have other names")
    with torch.device("meta"):
        network = VINet(len(tensors[0]), len(tensors[-1]), CONTEXT_HOPS[layout])
    expected = network.state_dict()
    if [tensor.shape for tensor in tensors] != [tensor.shape for tensor in expected.values()]:
        raise CheckpointError("not a Discogs-VINet checkpoint: its layers have other shapes")
    if not all(tensor.isfinite().all() for tensor in tensors):
        raise CheckpointError("the checkpoint holds weights that are not numbers")
    network.load_state_dict(dict(zip(expected, tensors, strict=True)), assign=True)
    return network.float().eval()


def _tensors(checkpoint: bytes) -> dict[str, Tensor]:
    try:
        saved = torch.load(io.BytesIO(checkpoint), "cpu", weights_only=True)
    except Exception as error:  # unpickling a foreign file can raise anything
        raise CheckpointError("not a checkpoint that can be loaded safely") from error
    weights = saved.get("model_state_dict") if isinstance(saved, dict) else None
    if not isinstance(weights, dict) or not weights:
        raise CheckpointError("not a Discogs-VINet checkpoint: it has no model_state_dict")
    if not all(isinstance(tensor, Tensor) for tensor in weights.values()):
        raise CheckpointError("not a Discogs-VINet checkpoint: its weights are not tensors")
    return weights
