import shutil

import pytest

from indexer.ingest.finding.discovery import Problem
from indexer.ingest.prune import path_range
from indexer.playback import playable_track
from tests.support.library import column, index, label, labelled, put, upload


@pytest.fixture
def folder(empty, tmp_path):
    """a.wav and b.wav are tracks 1 and 2."""
    for number, name in enumerate("ab", 1):
        put(tmp_path / "music" / f"{name}.wav", number)
    index(empty, tmp_path / "music")
    return tmp_path / "music"


@pytest.mark.parametrize("case", ["uploaded first", "indexed first", "kept on another machine"])
def test_an_uploaded_track_is_never_pruned(empty, folder, settings, tmp_path, case):
    path = put(tmp_path / "c.wav", 3)
    if case != "indexed first":
        upload(empty, path)
    path = path.rename(folder / "c.wav")
    index(empty, folder)
    if case == "indexed first":
        upload(empty, path)
    if case == "kept on another machine":
        shutil.rmtree(settings.data_dir / "uploads")
    label(empty, 1, 3)
    path.unlink()

    assert index(empty, folder, prune=True).removed == 0
    assert labelled(empty) == {(1, 3)}


def test_a_track_whose_path_went_to_another_is_pruned_with_its_playback(empty, folder, tmp_path):
    played = playable_track(empty, 1)
    (folder / "b.wav").replace(folder / "a.wav")
    index(empty, folder)

    assert index(empty, put(tmp_path / "other" / "c.wav", 3).parent, prune=True).removed == 0
    assert index(empty, folder, prune=True).removed == 1
    assert column(empty, "filename") == {2: "a.wav", 3: "c.wav"}
    assert not played.exists()


@pytest.mark.parametrize("move", ["renamed", "copied"])
def test_a_track_that_came_from_elsewhere_is_pruned(empty, folder, tmp_path, move):
    old = put(tmp_path / "inbox" / "c.wav", 3)
    index(empty, old)
    if move == "renamed":
        old.rename(folder / "c.wav")
        old.parent.rmdir()
    else:
        shutil.copy(old, folder)
        old.rename(old.with_suffix(".txt"))
    index(empty, folder)
    (folder / "c.wav").unlink()

    assert index(empty, folder, prune=True).removed == 1


def test_a_copy_on_a_drive_that_is_not_mounted_keeps_its_track(empty, folder, tmp_path):
    index(empty, put(tmp_path / "drive" / "album" / "a.wav", 1))
    shutil.rmtree(tmp_path / "drive")
    (folder / "a.wav").unlink()

    assert index(empty, folder, prune=True).removed == 0


def test_a_moved_file_that_could_not_be_read_keeps_its_track(empty, folder):
    def refuse(catalogue, places, labels):
        return (Problem(place.path, "cannot be read: Permission denied") for place in places)

    (folder / "a.wav").rename(folder / "c.wav")

    assert index(empty, folder, prune=True, read=refuse).removed == 0
    index(empty, folder, prune=True)
    assert column(empty, "filename") == {1: "c.wav", 2: "b.wav"}


@pytest.mark.parametrize(
    ("folder", "path", "is_below"),
    [
        (rb"C:\music", rb"C:\music\album\a.mp3", True),
        (rb"C:\music", rb"C:\music2\a.mp3", False),
        (rb"C:\music", rb"C:\music]\a.mp3", False),
        (b"C:\\", rb"C:\a.mp3", True),
    ],
)
def test_windows_paths_lie_below_their_folder(folder, path, is_below):
    first, end = path_range(folder, b"\\")
    assert (first <= path < end) == is_below
