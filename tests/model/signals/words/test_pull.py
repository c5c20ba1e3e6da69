"""The words model in a catalogue. A tiny random encoder stands in for Whisper's."""

import os
from functools import partial

import pytest
import safetensors.torch
from typer.testing import CliRunner

from app.cli.main import cli
from indexer.models.activation import activate
from indexer.models.requests import Retraining
from indexer.models.retraining import RetrainingRun
from indexer.scans.scan import scan
from indexer.search.comparison import compare
from indexer.works.groups import find_groups
from model.errors import SamesongError
from model.published import words as pull
from model.runtime.progress import quietly
from model.signals.base import kind_of
from model.synthetic.tunes import write_wav
from tests.support.models import write_works
from tests.support.music import (
    COVERED,
    as_audio,
    candidates,
    index_folder,
    lacking,
    matches,
    seconds,
    tune,
)
from tests.support.service import free_port, samesong
from tests.support.words import tiny_words


@pytest.fixture
def whisper(tmp_path, monkeypatch):
    """A folder like the published one."""
    network, folder = tiny_words().network, tmp_path / "whisper"
    folder.mkdir()
    tensors = {f"model.encoder.{k}": v for k, v in network.whisper.state_dict().items()}
    safetensors.torch.save_file(tensors, folder / "model.safetensors")
    safetensors.torch.save_file(network.projection.state_dict(), tmp_path / "projection")
    monkeypatch.setattr(pull, "Words", tiny_words)
    monkeypatch.setattr(pull, "PROJECTION", tmp_path / "projection")
    monkeypatch.setattr(pull, "ENCODER_DIGEST", kind_of("whisper", network.whisper))
    return folder


def models(*arguments):
    return CliRunner().invoke(cli, ["models", *map(str, arguments)], catch_exceptions=False).stdout


def test_pull_activate_search_and_roll_back(catalogue, whisper, music, cover):
    before = candidates(catalogue, cover)[0].verdict
    assert "added words" in models("pull", "words", "--from", whisper)
    (whisper / "model.safetensors").unlink()
    assert "already has words" in models("pull", "words", "--from", whisper)

    (music / f"tune {COVERED}.wav").unlink()
    assert "1 tracks match by their music alone" in models("activate", "words")
    assert lacking(catalogue) == 1
    assert "* words " in models("list")
    assert candidates(catalogue, cover)[0].verdict == before

    recogniser = catalogue.models.active().recogniser
    heard = partial(as_audio, recogniser=recogniser)
    song, clip = tune(1).samples, seconds(tune(1).samples, 10, 35)
    assert matches(catalogue, clip) == [1]
    assert compare("words", recogniser, heard(clip), heard(song)).verdict.is_match
    assert [found.track.id for found in scan(catalogue, heard(clip).features).matches] == [1]
    index_folder(catalogue, write_wav(music / "clip.wav", clip))
    assert find_groups(catalogue)["groups"] == 1

    assert activate(catalogue, "bundled") == 0
    assert matches(catalogue, cover) == [COVERED]


def test_retraining_keeps_the_words(empty, whisper, tmp_path):
    activate(empty, empty.models.add("words", pull.words_model(whisper)).name)
    index_folder(empty, write_works(tmp_path / "works", 14), works_from_folders=True)
    base = empty.models.active()

    RetrainingRun(empty, Retraining(epochs=1), base, "new", quietly).train_and_compare()

    new = empty.models.named("new").recogniser
    assert new.words.kinds == base.recogniser.words.kinds
    assert new.calibration.stages["words"] == base.recogniser.calibration.stages["words"]


def test_other_weights_are_refused_by_their_cause(whisper):
    file = whisper / "model.safetensors"
    tensors = safetensors.torch.load(file.read_bytes())
    tuned = tensors | {"model.encoder.conv1.bias": tensors["model.encoder.conv1.bias"] + 1}
    for content, cause in (
        (file.read_bytes()[:-9], "is damaged, or is not from openai/whisper-base"),
        (safetensors.torch.save({k: v[:8] for k, v in tensors.items()}), "is not from"),
        (safetensors.torch.save(tuned), "other weights than the published"),
    ):
        file.write_bytes(content)
        with pytest.raises(SamesongError, match=cause):
            pull.words_model(whisper)
    with pytest.raises(SamesongError, match=r"has no model\.safetensors"):
        pull.words_model(whisper.parent)


def test_a_failed_download_says_why_and_adds_nothing(empty, tmp_path):
    nowhere = {
        "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}",
        "HF_HUB_CACHE": str(tmp_path / "cache"),
        "HF_HUB_OFFLINE": "1",
    }
    failed = samesong("models", "pull", "words", status=1, env=os.environ | nowhere)
    assert "could not download openai/whisper-base" in failed.stderr
    assert "offline" in failed.stderr.lower()
    assert len(empty.models.all()) == 1
