"""Small models, and labelled works to train them on."""

import io
from functools import cache

import numpy as np
import torch

from model.networks.vinet import VINet
from model.published.vinet import convert
from model.signals.music.cqt import pooled_cqt
from model.signals.music.stored_cqt import CQT, pack
from model.synthetic.perform import Reading
from model.synthetic.tunes import play_tune, write_wav


def authors_checkpoint(layout, seed=0):
    """A narrow network, and a file of it with the authors' key names."""
    torch.manual_seed(seed)
    network = VINet(2)
    last = {"front_end": "proj.lin", "features": "proj.0"}[layout]
    weights = {
        name.replace("layers", layout).replace("out", last): tensor
        for name, tensor in network.state_dict().items()
    }
    file = io.BytesIO()
    torch.save({"epoch": 3, "model_state_dict": weights, "optimizer_state_dict": {}}, file)
    return network, file.getvalue()


def random_vinet(seed=0):
    return convert(authors_checkpoint("front_end", seed)[1])


@cache
def version_samples(work, take, beats=64):
    rng = np.random.default_rng([work, take])
    reading = Reading(int(rng.integers(-2, 3)), rng.uniform(0.92, 1.08))
    return play_tune(1000 + work, reading, take, beats).samples


def examples(works, takes, beats=64):
    for work in range(works):
        for take in range(takes):
            yield (
                f"work {work}",
                {CQT: pack(pooled_cqt(version_samples(work, take, beats))).tobytes()},
            )


def write_works(folder, works, takes=2):
    for work in range(works):
        for take in range(takes):
            write_wav(folder / f"work {work}" / f"{take}.wav", version_samples(work, take))
    return folder
