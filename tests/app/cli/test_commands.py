import csv
import json
import re
import shutil
import sys

import numpy as np
import pytest
from matplotlib.image import imread

from indexer.storage.metadata import Metadata
from indexer.storage.tracks import edit_track
from tests.support.models import authors_checkpoint, write_works
from tests.support.music import COVERED
from tests.support.service import SAMESONG, post_file, run, samesong, server, torchrun


def test_help_does_not_import_torch():
    imports = run(sys.executable, "-X", "importtime", SAMESONG, "--help").stderr
    assert "typer" in imports
    assert "torch" not in imports


def test_the_demo_finds_its_cover_and_leaves_no_catalogue(tmp_path):
    output = samesong("demo", "--no-serve").stdout
    assert "cover.wav: matches Tune 4" in output
    assert output.count(" version ") == 1
    assert " +3 " in output
    assert not (tmp_path / "data").exists()


def test_a_running_server_finds_what_another_process_indexes(settings, music, cover, tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "__init__.py").write_text("raise SystemExit('the wrong package')")
    (music / "broken.mp3").touch()
    (tmp_path / "m.csv").write_text(f"Path;Title\nmusic\\tune {COVERED}.wav;[bold]Three\n")
    with server("--no-jobs") as client:
        assert post_file(client, "/identify", cover).json()["candidates"] == []

        done = run(sys.executable, "-m", "indexer", "music", "--manifest", "m.csv", cwd=tmp_path)

        answer = post_file(client, "/identify", cover).json()
    assert done.stdout == "6 added, 0 replaced, 0 already known, 0 unchanged, 1 failed\n"
    assert "broken.mp3: the file is empty" in done.stderr
    assert (answer["matched"], answer["candidates"][0]["track"]["title"]) == (True, "[bold]Three")

    lines = samesong(
        "identify", music / "broken.mp3", cover, "--json", status=1
    ).stdout.splitlines()
    assert "the file is empty" in json.loads(lines[0])["detail"]
    assert (
        json.loads(lines[1])["candidates"][0]["alignment"] == answer["candidates"][0]["alignment"]
    )
    assert "matches [bold]Three" in samesong("identify", cover).stdout


def test_compare(library, cover, tmp_path):
    query = shutil.copy(cover, tmp_path / "$x_{$.wav")
    arguments = query, library / f"tune {COVERED}.wav", "--json", "--plot", tmp_path / "a.png"
    answer = json.loads(samesong("compare", *arguments).stdout)
    assert (answer["relation"], answer["alignment"]["key_shift_semitones"]) == ("version", -2)
    red, _, blue, _ = imread(tmp_path / "a.png").T
    assert (red - blue > 0.3).sum() > 1000  # the path is the only orange in it


def test_identify_a_folder_as_csv(catalogue, cover, tmp_path):
    (tmp_path / "queries").mkdir()
    shutil.copy(cover, tmp_path / "queries" / "b.wav")
    (tmp_path / "queries" / "a.mp3").touch()
    with catalogue.database.writing() as session:
        edit_track(session, COVERED, Metadata(title="=SUM(A1)", artist='Zoë, "Z"'))

    output = samesong("identify", tmp_path / "queries", "--csv", "--limit", 1, status=1).stdout

    failed, found = csv.DictReader(output.splitlines())
    assert (failed["file"][-5:], failed["error"], failed["rank"]) == (
        "a.mp3",
        "the file is empty",
        "",
    )
    assert (found["title"], found["artist"]) == ("'=SUM(A1)", 'Zoë, "Z"')
    assert (found["is_match"], found["key_shift_semitones"]) == ("True", "-2")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["index", "nowhere"], "nowhere: no such file or folder"),
        (["index", ".", "--prune"], "found no audio files; nothing was changed"),
        (["index", "--manifest", "none.csv"], "none.csv: No such file or directory"),
        (["identify", "."], ".: found no audio files"),
        (["identify", "a", "--json", "--csv"], "choose one of --json and --csv"),
        (["compare", "none.mp3", "b.mp3"], "none.mp3: cannot be read: No such file or directory"),
    ],
)
def test_an_error_is_one_line(tmp_path, arguments, cause):
    assert samesong(*arguments, status=1, cwd=tmp_path).stderr == f"error: {cause}\n"


def test_models_and_embed(settings, library, tmp_path):
    (tmp_path / "a.pth").write_bytes(authors_checkpoint("features")[1])
    samesong("models", "import", tmp_path / "a.pth", "--name", "theirs")
    samesong("embed", library, "--out", tmp_path / "bundled")
    samesong("models", "activate", "theirs")
    samesong("embed", library / "tune 1.wav", "--out", tmp_path / "theirs")

    assert "* theirs " in samesong("models", "list").stdout
    bundled, theirs = (np.load(tmp_path / name / "tune 1.npy") for name in ("bundled", "theirs"))
    assert (len(bundled) > 1, bundled.shape[1], theirs.shape) == (True, 256, (1, 512))
    np.testing.assert_allclose(np.linalg.norm(bundled, axis=1), 1, atol=1e-5)


def test_mirex(library, cover, tmp_path):
    files = [tmp_path / "missing.wav", *sorted(library.iterdir()), cover]
    (tmp_path / "collection").write_bytes("".join(f"{file}\r\n" for file in files).encode())
    (tmp_path / "queries").write_text(f"{cover}\n\n")

    samesong("mirex", "collection", "queries", "work", "out.txt", cwd=tmp_path)

    _, *listing, header, row = (tmp_path / "out.txt").read_text().splitlines()
    assert listing == [f"{number}\t{file}" for number, file in enumerate(files, 1)]
    assert header == "Q/R\t1\t2\t3\t4\t5\t6\t7\t8"
    query, *distances = map(float, row.split("\t"))
    assert (query, min(distances)) == (8, 0)
    assert np.argsort(distances)[[0, 1, -1]].tolist() == [7, COVERED, 0]


def test_training_in_two_torchrun_processes(tmp_path):
    works = write_works(tmp_path / "works", 10)
    options = ["--epochs", 3, "--works-per-batch", 3, "--versions-per-work", 3, "--out", tmp_path]

    output = torchrun("--no-python", SAMESONG, "train", "versions", works, *options).stdout

    first, _, last = map(float, re.findall(r"loss ([\d.]+)", output))
    assert last < first
    samesong("models", "import", tmp_path / "model.safetensors", "--name", "tuned")
