"""With the published weights, which are downloaded once. These tests skip without them."""

import numpy as np
import pytest
import torch

from indexer.models.activation import activate
from model import checkpoints
from model.errors import SamesongError
from model.published import words as pull
from model.signals.words.mel import HOP_SAMPLES
from model.signals.words.network import WordsNetwork
from model.signals.words.settings import FrameSettings
from model.signals.words.signal import Words
from model.synthetic.tunes import write_wav
from model.training.words.__main__ import HOPS_PER_FRAME, heard, sing
from model.training.words.fitting import fit
from model.training.words.speech import readings
from tests.support.music import candidates, index_folder
from tests.support.words import ENGINE, OTHER_LINES, RIVER, song, spoken

VOICES = "en-gb", "en-us+f2", "en+m3"


def published(repository):
    try:
        return pull.download(repository)
    except SamesongError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def base():
    return pull.words_model(published(pull.REPOSITORY).parent)


@pytest.fixture(scope="module")
def tiny():
    """The smallest Whisper, with a projection from a short run of the recipe on other words."""
    torch.manual_seed(0)
    network = WordsNetwork(FrameSettings(width=384, playing_length=-1.0, singing_length=0.0))
    pull.load_encoder(network.whisper, published("openai/whisper-tiny"))
    texts = [readings([spoken(line, voice) for voice in VOICES]) for line in OTHER_LINES]
    sung = sing(network, texts, [np.tile(song("", take=9, tune=3), 2)], songs=6)
    lyrics = " ".join(np.random.default_rng(0).permutation(" ".join(OTHER_LINES).split()))
    crowd = [song(lyrics[20 * n :], VOICES[n % 3], n, tune=n + 10) for n in range(12)]
    real = heard(network, [own[: 125 * HOPS_PER_FRAME * HOP_SAMPLES] for own in crowd])
    network.projection = fit(sung, real, network.settings, updates=20)
    return pull.model_with(Words(network))


@pytest.fixture
def songs(empty, request, tmp_path):
    """Tracks 1 and 2 have the same band play the same loop."""
    weights = request.getfixturevalue(getattr(request, "param", "base"))
    activate(empty, empty.models.add("words", weights).name)
    for number, lyrics in enumerate((RIVER, ENGINE)):
        index_folder(empty, write_wav(tmp_path / f"{number}.wav", song(lyrics, take=number)))
    return empty


def verdicts(catalogue, samples):
    return {found.track.id: found.verdict for found in candidates(catalogue, samples)}


@pytest.mark.parametrize("songs", ["base", "tiny"], indirect=True)
def test_two_songs_on_one_chord_loop_are_told_apart_by_their_words(songs):
    for lyrics, right, wrong in (RIVER, 1, 2), (ENGINE, 2, 1):
        found = verdicts(songs, song(lyrics, "en+f3", take=5, key=3, tempo=0.9))
        assert (found[right].relation, found[wrong].relation) == ("version", None)
        assert "words" in found[right].matched_by


def test_the_same_words_without_the_music_are_no_version(songs):
    for quotation in (spoken(RIVER, "en-gb"), song(RIVER, "en+f3", take=7, tempo=0.9, tune=8)):
        assert not any(verdict.is_match for verdict in verdicts(songs, quotation).values())


def test_without_singing_the_words_abstain(songs):
    instrumental = song("", take=5)
    with_words = verdicts(songs, instrumental)
    activate(songs, "bundled")
    assert verdicts(songs, instrumental) == with_words


def test_training_makes_renditions_of_the_same_words_agree(base):
    torch.manual_seed(0)
    network = checkpoints.load(base).words.network
    lines = [line for lyrics in (RIVER, ENGINE) for line in lyrics.splitlines()]
    texts = [readings([spoken(line[:40], v) for v in ("en-us", "en-gb")]) for line in lines]
    sung = sing(network, texts, [np.tile(song(""), 2)], songs=3)

    projection = fit(sung, sung.steps.flatten(0, 1), network.settings, updates=6)

    ours, theirs = torch.nn.functional.normalize(projection(sung.steps[0, :2].float())).mT
    first, second = sung.positions[0, :2]
    is_same = ((first[:, None] - second).abs() < 4) & (first[:, None] >= 0) & (second >= 0)
    products = ours @ theirs.T
    assert products[is_same].mean() > products.mean() + products.std()
