import copy

import numpy as np
import pytest
import torch

from model.networks.vinet import LEAST_INT8_WIDTH, VINet
from model.runtime.device import has_int8
from model.signals.music.cqt import pooled_cqt
from tests.support.music import tune

needs_int8 = pytest.mark.skipif(not has_int8(), reason="this processor has no VNNI")


@pytest.fixture(scope="module")
def cqts():
    return [pooled_cqt(tune(number).samples) for number in (1, 2, 3, 4)]


def settled(width, cqts):
    """Random weights, with the batch statistics of music, so that tracks get different vectors."""
    torch.manual_seed(0)
    network = VINet(width)
    for layer in network.layers:
        layer.momentum = None
    with torch.no_grad():
        network(torch.from_numpy(np.stack([np.resize(cqt, (1520, 84)) for cqt in cqts])))
    return network.eval()


def test_a_track_gets_the_same_vector_in_any_batch(cqts):
    network = settled(2, cqts)
    lengths = [26, 1519, 1520, 1535, 1536, 1539, 1540, 9001, *range(1600, 1668, 4)]
    levels = np.resize([1, 1000, 0.001], len(lengths))
    tracks = [
        np.resize(cqts[number % 4], (length, 84)) * np.float32(level)
        for number, (length, level) in enumerate(zip(lengths, levels, strict=True))
    ]
    tracks[5][-3:] = 1e3  # columns that fill no time step are dropped, however loud
    tracks.append(np.zeros((100, 84), np.float32))
    with torch.inference_mode():
        alone = torch.cat([network(torch.from_numpy(track)[None]) for track in tracks])
        together, backwards = network.embed_joined(tracks), network.embed_joined(tracks[::-1])
    assert torch.pdist(alone[8:12, 0]).min() > 0.01
    torch.testing.assert_close(together, alone, atol=1e-5, rtol=0)
    torch.testing.assert_close(backwards.flip(0), alone, atol=1e-5, rtol=0)


@needs_int8
def test_int8_is_close_to_float32_and_independent_of_the_batch(cqts):
    network = settled(40, cqts[:2])
    tracks = [*cqts[:3], np.zeros((100, 84), np.float32)]
    rounded, exact = network.embed(tracks)[:, 0], network.embed(tracks, exact=True)[:, 0]
    assert not torch.equal(rounded, exact)
    assert (rounded * exact).sum(1).min() > 0.99
    assert (rounded - exact).norm(dim=1).max() < torch.pdist(exact).min() / 4
    assert torch.equal(network.embed(tracks[1:2])[0, 0], rounded[1])


@needs_int8
def test_int8_follows_a_change_of_the_weights(cqts):
    network = settled(LEAST_INT8_WIDTH, cqts[:1])
    before = network.embed(cqts[:1])
    with torch.no_grad():
        network.layers[3].weight.neg_()
    after = network.embed(cqts[:1])
    assert not torch.equal(after, before)
    assert torch.equal(after, copy.deepcopy(network).embed(cqts[:1]))
