import os
import shutil

import pytest

from indexer.ingest.finding.discovery import discover
from indexer.ingest.prune import prune
from indexer.ingest.run import ingest
from tests.support.library import edit
from tests.support.music import (
    ABSENT,
    all_tracks,
    encode,
    index_folder,
    matches,
    tune,
    tune_file,
)


def test_a_second_run_decodes_nothing(catalogue, music):
    assert index_folder(catalogue, music).counts == {"unchanged": 6}


def test_an_interrupted_run_is_finished_by_the_next(empty, music):
    def interrupt(progress):
        if progress.done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ingest(empty, discover([music]).labels, interrupt)
    kept = len(all_tracks(empty))

    assert 0 < kept < 6
    assert index_folder(empty, music).counts == {"unchanged": kept, "added": 6 - kept}
    assert matches(empty, music / "tune 1.wav") == [1]


def test_clutter_is_passed_over_or_listed(empty, music):
    for name in (".DS_Store", "._tune 1.wav", "cover.jpg", "album.cue", "broken.MP3"):
        (music / name).write_bytes(b"not music" * 20)
    (music / "loop").symlink_to(music)
    (music / "dangling.mp3").symlink_to("nowhere")
    (music / "self.mp3").symlink_to("self.mp3")
    os.mkfifo(music / "pipe.wav")
    (music / "tune 6.wav").rename(music / os.fsdecode(b".38 caf\xe9.wav"))

    summary = index_folder(empty, music, in_process=False)

    assert summary.counts == {"added": 6}
    assert {problem.path.name: problem.cause for problem in summary.failures} == {
        "broken.MP3": "not an audio or video file, or too damaged to open",
        "dangling.mp3": "cannot be read: No such file or directory",
        "self.mp3": "cannot be read: Too many levels of symbolic links",
        "pipe.wav": "not a regular file",
    }
    assert all_tracks(empty)[1].title == ".38 caf?"


def test_tags_are_read_and_follow_the_file_unless_edited(empty, tmp_path):
    path, tags = tmp_path / "m" / "a.mp3", {"title": "Eins", "artist": "Wir", "date": "1999-05-01"}
    index_folder(empty, encode(path, tune(1).samples, "libmp3lame", tags=tags).parent)
    edit(empty, 1, artist="Edited")

    encode(path, tune(1).samples, "libmp3lame", tags=tags | {"title": "Zwei!", "artist": "Ihr"})

    assert index_folder(empty, path.parent).counts == {"known": 1}
    (track,) = all_tracks(empty).values()
    assert (track.id, track.title, track.artist, track.year) == (1, "Zwei!", "Edited", 1999)


def test_a_copy_makes_no_second_track(catalogue, music):
    shutil.copy(music / "tune 2.wav", music / "copy.wav")
    assert index_folder(catalogue, music).counts == {"unchanged": 6, "known": 1}
    assert [track.title for track in all_tracks(catalogue).values()][1::4] == ["tune 2", "tune 6"]

    (music / "tune 2.wav").unlink()
    assert prune(catalogue, [music]).removed_tracks == 0


def test_copies_with_different_external_ids_stay_apart(empty, music):
    copy = shutil.copy(music / "tune 2.wav", music / "copy.wav")
    ingest(empty, {music / "tune 2.wav": {"external_id": "A"}, copy: {"external_id": "B"}})
    assert [track.external_id for track in all_tracks(empty).values()] == ["A", "B"]


def test_id_and_labels_follow_a_move_even_if_another_song_takes_the_name(catalogue, music):
    edit(catalogue, 2, work_id="kept")
    (music / "tune 2.wav").rename(music / "z moved.wav")
    tune_file(music / "tune 2.wav", ABSENT)

    index_folder(catalogue, music)

    tracks = all_tracks(catalogue)
    assert (tracks[2].filename, tracks[2].work_id) == ("z moved.wav", "kept")
    assert (tracks[7].filename, tracks[7].work_id) == ("tune 2.wav", None)
    assert matches(catalogue, music / "z moved.wav") == [2]


def test_only_a_change_in_the_manifest_overrides_an_edit(catalogue, music):
    path = music / "tune 1.wav"
    ingest(catalogue, {path: {"title": "First", "work_id": "w"}})
    edit(catalogue, 1, title="Edited", work_id="edited")

    ingest(catalogue, {path: {"title": "First", "work_id": "changed"}})

    track = all_tracks(catalogue)[1]
    assert (track.title, track.work_id) == ("Edited", "changed")


def test_works_from_folders(tmp_path):
    for name in ("Help/cd 1/a.mp3", "Help/b.mp3", "loose.mp3"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    labels = discover([tmp_path], works_from_folders=True).labels
    assert [found.get("work_id") for found in labels.values()] == ["Help", "Help", None]


def test_prune_removes_deleted_files_only_under_its_folders(catalogue, music, tmp_path):
    sibling = tune_file(tmp_path / "music 2" / "a.wav", ABSENT)
    index_folder(catalogue, sibling.parent)
    sibling.rename(sibling.with_suffix(".txt"))
    (music / "tune 2.wav").unlink()

    assert prune(catalogue, [music]).removed_tracks == 1
    assert list(all_tracks(catalogue)) == [1, 3, 4, 5, 6, 7]


def test_prune_spares_a_drive_that_is_not_mounted(catalogue, music):
    tune_file(music / "drive" / "album" / "a.wav", ABSENT)
    index_folder(catalogue, music)
    shutil.rmtree(music / "drive" / "album")

    pruned = prune(catalogue, [music])

    assert (pruned.removed_tracks, pruned.empty_folders) == (0, [music / "drive"])
    assert len(all_tracks(catalogue)) == 7
