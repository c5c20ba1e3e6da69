import json

import numpy as np
import pytest

from indexer.models.datasets import read_dataset
from model.errors import SamesongError
from model.evaluation.collection import Collection
from model.runtime.progress import quietly
from tests.support.music import bundled, encode, seconds, tune


def write_features(path, level):
    path.parent.mkdir(parents=True, exist_ok=True)
    (level * np.tile(np.arange(1, 6)[:, None], (40, 84))).astype(np.float16).tofile(path)
    np.save(path.with_suffix(".npy"), [200, 84])


def features_of(dataset, folder):
    return Collection.write(folder, dataset.examples(600, bundled().extractors(False), quietly))


def test_discogs_vi_with_features_audio_and_gaps(tmp_path):
    ids = {"C-1": ["ab-0123", "007", "gone"], "C-2": ["xyz", "cut"]}
    cliques = {work: [{"version_id": "V", "youtube_id": i} for i in ids[work]] for work in ids}
    (tmp_path / "list.json").write_text(json.dumps(cliques), encoding="utf-8-sig")
    write_features(tmp_path / "ab" / "ab-0123.mm", 1)
    (tmp_path / "ab" / "ab-0123.mp4").write_bytes(b"not needed")
    write_features(tmp_path / "00" / "007.mm", 2)
    encode(tmp_path / "xy" / "xyz.mp4", seconds(tune(1).samples, 0, 10), "aac")
    (tmp_path / "cut.mm").write_bytes(bytes(1000))

    dataset = read_dataset(tmp_path / "list.json")
    features = features_of(dataset, tmp_path / "out")

    assert features.work_names == ["C-1", "C-1", "C-2"]
    assert [track.columns for track in features.tracks] == [40, 40, 86]
    np.testing.assert_allclose(features.tracks[1].cqt(), 6, rtol=1e-3)
    assert dataset.missing == 1
    assert [problem.path.name for problem in dataset.problems] == ["cut.mm"]


@pytest.mark.parametrize("text", ["7\t0\n7\t12\n8\t0\n", "\ufeff7\t0\r\n\r\n7\t12 \r\n8\t0"])
def test_shs100k(tmp_path, text):
    (tmp_path / "SHS100K-TEST").write_bytes(text.encode())
    for name in ("7/7-0.mm", "7_12.mm", "8/0.mm", "8/1.mm"):
        write_features(tmp_path / "features" / name, 1)
    dataset = read_dataset(tmp_path / "SHS100K-TEST", tmp_path / "features")
    found = {path.name: work for path, work in dataset.works.items()}
    assert found == {"7-0.mm": "7", "7_12.mm": "7", "0.mm": "8"}


@pytest.mark.parametrize(
    "text",
    [
        '71,7,"Rain, Rain",Ann,\n72,7,Rain,"Bo ""B"" Ray",-abcdefgh_1\n8,8,Sun,Cy,abcdefghij2\n',
        "Performance ID;Work ID;Title;YouTube ID\n71;7;a;x\n72;7;a, b;-abcdefgh_1\n8;8;c;z\n",
        "youtube_id,work_id,performance_id\nx,7,71\n-abcdefgh_1,7,72\nz,8,8\n",
    ],
)
def test_shs100k_of_2025_has_the_performance_first(tmp_path, text):
    (tmp_path / "test.csv").write_text(text)
    for name in ("71.mm", "-abcdefgh_1.mm", "8/8.mm"):
        write_features(tmp_path / name, 1)
    found = {path.stem: work for path, work in read_dataset(tmp_path / "test.csv").works.items()}
    assert found == {"71": "7", "-abcdefgh_1": "7", "8": "8"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"C-1": [', "line 1: not JSON"),
        ('{"C-1": [{"id": 1}]}', "youtube_id"),
        ("7\t0\n7\n", "line 2: expected set_id"),
        ("71,7\n72,7\n", "Name the columns"),
        ("7\t0\n", "found no audio or features"),
    ],
)
def test_a_faulty_list_is_refused(tmp_path, text, cause):
    (tmp_path / "list").write_text(text)
    with pytest.raises(SamesongError, match=cause):
        read_dataset(tmp_path / "list")
