import shutil

import pytest

from indexer.errors import ConflictError
from indexer.models.activation import activate
from indexer.storage.tracks import delete_track
from model.errors import SamesongError
from model.synthetic.tunes import write_wav
from tests.support.models import random_vinet
from tests.support.music import (
    ABSENT,
    COVER,
    COVERED,
    candidates,
    index_folder,
    lacking,
    matches,
    seconds,
    tune,
    tune_file,
)


def test_with_vinet_the_verdict_works_on_clips_and_needs_no_audio(catalogue, music):
    clip = seconds(tune(COVERED, COVER, take=1).samples, 20, 50)
    before = candidates(catalogue, clip)[0].verdict
    shutil.rmtree(music)

    activate(catalogue, catalogue.models.add("vinet", random_vinet()).name)

    after = candidates(catalogue, clip)[0].verdict
    assert catalogue.models.active().name == "vinet"
    assert matches(catalogue, clip) == [COVERED]
    assert (after.alignment, after.confidence) == (before.alignment, before.confidence)
    assert matches(catalogue, tune(ABSENT).samples) == []


def test_changes_during_a_switch_are_included(catalogue, music):
    model = catalogue.models.add("vinet", random_vinet())

    def meddle(progress):
        assert catalogue.models.active().name != "vinet"
        if (progress.done, progress.total) == (3, 6):
            tune_file(music / "new.wav", ABSENT)
            write_wav(music / "tune 2.wav", 0.5 * tune(2).samples)  # another rip replaces it
            tune_file(music / "tune 3.wav", ABSENT + 1)
            index_folder(catalogue, music)
            with catalogue.database.writing() as session:
                delete_track(session, 1)

    activate(catalogue, "vinet", meddle)

    assert lacking(catalogue, model.name) == 0
    found = [matches(catalogue, tune(number).samples) for number in (1, 2, ABSENT, ABSENT + 1)]
    assert found == [[], [2], [7], [8]]


def test_only_the_model_before_keeps_its_embeddings(catalogue, cover):
    for seed, name in enumerate(("first", "second")):
        activate(catalogue, catalogue.models.add(name, random_vinet(seed)).name)
    assert [lacking(catalogue, name) for name in ("bundled", "first", "second")] == [6, 0, 0]

    activate(catalogue, "bundled")
    assert matches(catalogue, cover) == [COVERED]


def test_promotion_does_not_undo_a_switch_made_meanwhile(catalogue):
    for name in ("chosen", "trained"):
        catalogue.models.add(name, random_vinet())
    activate(catalogue, "chosen")
    with pytest.raises(ConflictError, match="activated meanwhile"):
        activate(catalogue, "trained", replacing=1)
    assert catalogue.models.active().name == "chosen"


@pytest.mark.parametrize("name", ["../up", "", "bundled", "a b"])
def test_unfit_names_are_refused(empty, name):
    with pytest.raises(SamesongError, match="cannot name a model"):
        empty.models.add(name, random_vinet())
