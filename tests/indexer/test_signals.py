"""A new signal takes part in everything, with one line of registration."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from app.cli.main import cli
from indexer.check import check
from indexer.models.activation import activate
from indexer.search.source import CatalogueSource
from model import checkpoints
from model.signals.registry import SIGNALS
from model.synthetic.tunes import write_wav
from tests.model.signals.toy import Loudness
from tests.support.models import version_samples
from tests.support.music import (
    ABSENT,
    as_audio,
    bundled,
    index_folder,
    lacking,
    matches,
    tune,
    tune_file,
)


@pytest.fixture
def toy(empty):
    SIGNALS.append(Loudness)
    yield empty.models.add("toy", checkpoints.dump(bundled().with_signal(Loudness()))).name
    SIGNALS.remove(Loudness)


def test_it_is_stored_indexed_and_searched(catalogue, toy, music):
    (music / "tune 6.wav").unlink()
    assert activate(catalogue, toy) == 1
    index_folder(catalogue, tune_file(music / "new.wav", ABSENT))
    recogniser = catalogue.models.active().recogniser

    with catalogue.database.reading() as session:
        features = recogniser.completed(as_audio(tune(ABSENT).samples, recogniser).features)
        source = CatalogueSource(session, catalogue.indexes)
        findings = recogniser.matcher(features, source).run(9, 9).findings

    pairs = {finding.track: finding.pair for finding in findings}
    assert pairs[7].proposals["loudness"].rank == 0
    assert pairs[7].evidence["loudness"].values["shape"] == pytest.approx(1, abs=1e-3)
    assert [track for track, pair in pairs.items() if "loudness" not in pair.evidence] == [6]
    assert (lacking(catalogue), matches(catalogue, tune(6, take=1).samples)) == (1, [6])
    assert [(found.text[:28], found.repaired) for found in check(catalogue)] == [
        ("1 tracks lack their loudness", None)
    ]


def test_calibrating_gives_it_a_weight_and_reports_on_unseen_works(empty, toy, tmp_path):
    def write(path, work, take):
        samples = version_samples(work, take, beats=24)
        swell = np.random.default_rng(work).uniform(0.1, 1, 8)
        write_wav(path, samples * np.interp(np.linspace(0, 7, len(samples)), range(8), swell))

    for work in range(24):
        for take in range(2):
            write(tmp_path / "works" / str(work) / f"{take}.wav", work, take)
    for work in range(24, 76):
        write(tmp_path / "others" / f"{work}.wav", work, 0)
    command = ["calibrate", str(tmp_path / "works"), "--model", toy, "--name", "fitted", "--json"]

    refused = CliRunner().invoke(cli, command)
    done = CliRunner().invoke(cli, [*command, "--distractors", str(tmp_path / "others")])

    assert "there are 24 among 48" in str(refused.exception)
    whole = json.loads(done.stdout)["figures"][0]
    assert (whole["query_seconds"], whole["queries"]) == (None, 48)
    assert whole["map"] > 0.9
    assert whole["false_matches"] <= 2
    stages = empty.models.named("fitted").recogniser.calibration.stages
    assert stages["music"].weights["music.fit"] > 1
    assert stages["loudness"].weights["loudness.shape"] > 1
