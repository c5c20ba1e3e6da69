from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch

from model.evaluation.collection import Collection
from model.evaluation.ranking import evaluate
from model.networks.vinet import VINet
from model.runtime.progress import quietly
from model.signals.music.stored_cqt import COLUMN, CQT
from model.training.recipes import PRESETS
from model.training.sampler import Sampler
from model.training.split import TooFewWorksError, split_works, tracks_of
from model.training.triplet import distances_between, train, triplet_loss
from tests.support import two_processes
from tests.support.models import examples
from tests.support.service import torchrun

PAPER = PRESETS["vinet"]


def test_the_preset_is_the_papers():
    assert (PAPER.works_per_batch, PAPER.versions_per_work) == (54, 4)
    assert (PAPER.margin, PAPER.epochs, PAPER.width) == (0.3, 40, 40)


@pytest.mark.parametrize(
    ("epoch", "rate"),
    [(0, 1e-4), (1, 2.08e-3), (4, 8.02e-3), (5, 1e-2), (12, 9.04604e-3), (40, 1e-5)],
)
def test_the_schedule(epoch, rate):
    # Epoch 12 is a fifth of the way down the cosine: 1e-5 + 0.00999 * (1 + 0.809017) / 2.
    assert PAPER.rate(epoch) == pytest.approx(rate, rel=1e-5)


@pytest.fixture
def works():
    """60 works of 2 to 7 versions, 270 in all, and one track that has no other version."""
    return np.repeat(np.arange(61), [*np.resize([2, 3, 4, 5, 6, 7], 60), 1])


def test_an_epoch_has_each_version_once_as_an_anchor(works):
    sampler = Sampler(works, PAPER)
    assert sampler.steps_per_epoch == 5
    first, second = (
        [anchor for step in steps for anchor in sampler.batch(step)[0][::4]]
        for steps in (range(5), range(5, 10))
    )
    assert sorted(first) == sorted(second) == list(range(270))
    assert first != second


def test_a_batch_has_four_versions_of_54_works(works):
    tracks, _ = Sampler(works, PAPER).batch(0)
    assert tracks.shape == (216,)
    for group in tracks.reshape(54, 4):
        (work,) = set(works[group])
        assert len(set(group)) == min(4, np.sum(works == work))


def test_positives_are_random_and_go_by_work():
    works = np.array([0, 0, 0, 0])
    sampler = Sampler(works, replace(PAPER, works_per_batch=2))
    chosen = Counter(sampler.batch(step)[1][0] for step in range(700))
    assert sorted(chosen) == [1, 2, 3, 4, 5, 6, 7]
    assert min(chosen.values()) > 70


def test_the_loss_uses_the_hardest_negative_and_plain_distances():
    # On the unit circle, points that are a degrees apart have the distance 2 sin(a / 2).
    angles = torch.tensor([0.0, 60, 90, 180]).deg2rad()
    embeddings = torch.stack([angles.cos(), angles.sin()], 1)[:, None]
    works, positives = torch.tensor([7, 7, 8, 8]), torch.tensor([1, 0, 3, 2])

    loss = triplet_loss(distances_between(embeddings), works, positives, 0.3)

    # Positive less negative: 1 - 1.41421, 1 - 0.51764, 1.41421 - 0.51764, 1.41421 - 1.73205.
    assert loss.item() == pytest.approx((0.78236 + 1.19657) / 4, abs=1e-4)


def test_a_batch_of_one_work_or_of_copies_has_a_finite_gradient():
    embeddings = torch.tensor([[[1.0, 0]], [[1.0, 0]]], requires_grad=True)
    loss = triplet_loss(distances_between(embeddings), torch.zeros(2), torch.tensor([1, 0]), 0.3)
    loss.backward()
    assert loss.item() == 0
    assert embeddings.grad.isfinite().all()


def test_two_processes_get_the_gradient_of_the_whole_batch():
    assert float(torchrun(two_processes.__file__).stdout) < 1e-5


def test_the_split_holds_out_only_unseen_works():
    names = [f"w{n // 2}" for n in range(80)] + ["single", None, None]
    first = split_works(names)
    assert [len(part) for part in (first.training, first.validation, first.test)] == [26, 6, 8]
    assert len(first.training | first.validation | first.test) == 40
    assert split_works(names, seen=first.training) == first
    assert not split_works(names, seen=first.test).test & first.test
    with pytest.raises(TooFewWorksError, match=r"at least 10 works .* there are 9"):
        split_works(names[:18])


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    features = Collection.write(tmp_path_factory.mktemp("features"), examples(12, 2))
    return features, split_works(features.work_names)


def test_a_resumed_run_ends_as_an_unbroken_one(recogniser, small, tmp_path):
    recipe = replace(PAPER, epochs=3, works_per_batch=4, versions_per_work=2, width=1)
    steps = []

    def stop_in_second_epoch(progress):
        if progress.stage == "training":
            steps.append(progress.done)
            if steps == [1, 2, 3, 4, 5, 6]:
                raise KeyboardInterrupt

    whole, epochs = train(recogniser, recipe, *small, tmp_path / "whole", quietly)
    with pytest.raises(KeyboardInterrupt):
        train(recogniser, recipe, *small, tmp_path / "broken", stop_in_second_epoch)
    resumed, again = train(recogniser, recipe, *small, tmp_path / "broken", stop_in_second_epoch)

    assert steps[6:] == list(range(5, 13))
    assert again == epochs
    assert all(
        map(torch.equal, whole.state_dict().values(), resumed.state_dict().values(), strict=True)
    )


def test_fine_tuning_changes_only_the_embedder(recogniser, small, tmp_path):
    features, split = small
    tuned, _ = train(recogniser, replace(PRESETS["finetune"], epochs=1), *small, tmp_path, quietly)
    before, after = (model.completed(features.tracks[0]) for model in (recogniser, tuned))
    (_, frames, vectors), new_vectors = recogniser.music.kinds, tuned.music.kinds[-1]
    assert before[frames] == after[frames]
    assert vectors != new_vectors
    assert before[vectors] != after[new_vectors]
    assert (recogniser.trained_works, tuned.trained_works) == (set(), split.training)


def test_a_narrow_vinet_learns_covers_and_keeps_its_best_epoch(recogniser, tmp_path):
    # Each tune goes round until it fills the network's context.
    filled = (
        (work, {CQT: (own[CQT] * 20)[: 1520 * COLUMN.itemsize]})
        for work, own in examples(150, 4, beats=48)
    )
    features = Collection.write(tmp_path, filled)
    split = split_works(features.work_names)
    recipe = replace(PAPER, epochs=4, works_per_batch=4, width=4)
    torch.manual_seed(0)
    untrained = recogniser.with_embedder(VINet(recipe.width))

    trained, epochs = train(recogniser, recipe, features, split, tmp_path, quietly)

    test = tracks_of(features, split.test)
    before, after = (evaluate(model, test, 0).map for model in (untrained, trained))
    print(f"MAP on unseen works: {before:.3f} before, {after:.3f} after")
    assert after > 1.6 * before
    validation = evaluate(trained, tracks_of(features, split.validation), 0)
    assert validation.map == pytest.approx(max(epoch.map for epoch in epochs))
