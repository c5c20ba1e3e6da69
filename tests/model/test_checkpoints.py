import hashlib
import io
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest
import torch

from model import checkpoints
from model.checkpoints import CheckpointError
from model.errors import SamesongError
from model.networks.vinet import VINet
from model.published import vinet
from model.signals.music.cqt import pooled_cqt
from tests.support.models import authors_checkpoint
from tests.support.music import as_audio, samples_of, tune


def test_the_bundled_weights_are_small():
    assert checkpoints.BUNDLED_WEIGHTS.stat().st_size < 20e6


def test_the_full_width_vinet_has_the_published_size():
    assert sum(weight.numel() for weight in VINet().parameters()) == 8_023_760


def test_settings_travel_with_the_weights(recogniser):
    model = recogniser.with_embedder(VINet(2, 64, context_hops=8000), {"a", "b"})
    features = as_audio(tune(1).samples).features

    loaded = checkpoints.load(checkpoints.dump(model))

    assert loaded.music.analyser.embedder.context_columns == 1600
    assert (loaded.calibration, loaded.trained_works) == (model.calibration, {"a", "b"})
    assert loaded.completed(features) == model.completed(features)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'format\\": 3', b'format\\": 4', "newer release"),
        (b'bins\\": 84', b'bins\\": 96', "other features"),
        (b"samesong", b"somesong", "not a samesong model"),
    ],
)
def test_a_model_that_would_be_misread_is_refused(old, new, cause):
    with pytest.raises(CheckpointError, match=cause):
        checkpoints.load(checkpoints.BUNDLED_WEIGHTS.read_bytes().replace(old, new, 1))


@pytest.mark.parametrize(("layout", "hops"), [("front_end", 7600), ("features", 8000)])
def test_both_layouts_import(layout, hops):
    network, checkpoint = authors_checkpoint(layout)
    imported = vinet.read_vinet(checkpoint)
    assert imported.settings["context_hops"] == hops
    assert all(
        map(torch.equal, imported.state_dict().values(), network.state_dict().values(), strict=True)
    )


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    file = io.BytesIO()
    torch.save({"model_state_dict": Trap()}, file)
    with pytest.raises(CheckpointError, match="loaded safely"):
        vinet.convert(file.getvalue())
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["mirex_layout.pth", "ismir_layout.pth"])
def test_embeddings_equal_the_authors(shared, name):
    folder = shared / "vinet-reference"
    expected = np.load(folder / "expected.npz")
    model = checkpoints.load(vinet.convert((folder / name).read_bytes()))
    for file, embedding in zip(expected["files"], expected["embeddings"], strict=True):
        samples, music = samples_of((shared / "covers80-dev" / file).read_bytes()), model.music
        (exact,) = music.analyser.embed([pooled_cqt(samples)])
        stored = music.entries(model.completed(as_audio(samples).features)[music.kinds[-1]])
        assert exact[0] @ embedding > 0.999
        assert stored[0] @ embedding > 0.99


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as http:
        threading.Thread(target=http.serve_forever).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


def test_pull_checks_the_git_hash(tmp_path, monkeypatch, mirror):
    _, checkpoint = authors_checkpoint("features")
    digest = hashlib.sha1(f"blob {len(checkpoint)}\0".encode() + checkpoint).hexdigest()
    monkeypatch.setitem(vinet.RELEASES, "discogs-vinet", vinet.Release("m.pth", digest))
    with pytest.raises(SamesongError, match="404"):
        vinet.download("discogs-vinet", mirror)

    (tmp_path / "m.pth").write_bytes(checkpoint)
    assert vinet.download("discogs-vinet", mirror) == checkpoint

    (tmp_path / "m.pth").write_bytes(checkpoint[:-1])
    with pytest.raises(CheckpointError, match="hash differs"):
        vinet.download("discogs-vinet", mirror)
