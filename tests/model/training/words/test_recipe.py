import numpy as np
import pytest
import torch

from model.features import extract
from model.signals.words.delta import changed
from model.signals.words.mel import HOP_SAMPLES, MelExtractor
from model.training.words.contrast import contrast
from model.training.words.singer import REST
from model.training.words.songs import RENDITIONS, Songs
from model.training.words.studio import CHUNK_HOPS, levels_of, mixed
from model.training.words.tuning import Recipe, Tuner
from tests.support.music import tune
from tests.support.words import tiny_words


def bursts(count):
    """Voices of noise, which sing for a quarter of the chunk."""
    positions = torch.arange(CHUNK_HOPS, dtype=torch.float32).repeat(count, 1)
    positions[:, CHUNK_HOPS // 4 :] = REST
    is_sung = (positions != REST).repeat_interleave(HOP_SAMPLES, 1)
    return torch.randn(is_sung.shape) * is_sung, positions


def test_training_hears_the_same_spectrogram_as_the_product():
    samples = tune(1).samples[: 200 * HOP_SAMPLES].astype(np.float32)
    expected = np.frombuffer(extract([samples], {"mel": MelExtractor})["mel"], np.uint8)
    assert abs(levels_of(torch.tensor(samples[None])).flatten().int().numpy() - expected).max() <= 1


def test_the_positions_follow_the_voice_through_the_mix():
    torch.manual_seed(0)
    mixes = mixed(*bursts(6), torch.randn(300_000), quieter_decibels=60)
    loudness = mixes.clearer.float().mean(2).unflatten(1, (125, -1)).mean(2)
    for own, positions in zip(loudness, mixes.positions, strict=True):
        is_sung = positions != REST
        assert (own[is_sung] > own[~is_sung].quantile(0.8)).all()
    assert (mixes.positions != REST).float().mean() == pytest.approx(0.25, abs=0.08)


def test_the_contrast_rewards_the_words_and_not_the_voice():
    torch.manual_seed(0)
    positions = (torch.arange(30.0) * 20).repeat(4, 1)
    words, voices = torch.randn(2, 96, 30).repeat(2, 1, 1), torch.randn(4, 96, 1)
    losses = [contrast(v, positions, 6) for v in (words, words + voices)]
    assert losses[0] < 0.1
    assert losses[1] > 1


def test_tuning_moves_the_delta_towards_the_teacher_and_leaves_the_weights_alone():
    network, teacher = tiny_words().network, tiny_words().network
    teacher.whisper.layer_norm.weight.data *= 2
    stock = (part.unflatten(0, (2, -1)) for part in bursts(2 * RENDITIONS))
    recipe = Recipe(updates=5, batch_songs=1, first_batches=2, quieter_decibels=0)
    tuner = Tuner(network, teacher, Songs(*stock, torch.randn(300_000)), recipe)

    assert len(list(tuner.train())) == 5

    assert (network.whisper.layer_norm.weight == 1).all()
    assert (changed(tuner.weights, tuner.delta)["layer_norm.weight"] > 1).float().mean() > 0.9
