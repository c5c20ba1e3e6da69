import os
import shutil
from contextlib import suppress

import numpy as np
import pytest

from indexer.ingest import run
from indexer.playback import playable_track
from model.runtime import batching
from model.synthetic.tunes import write_wav
from tests.support.library import (
    column,
    edit,
    index,
    label,
    labelled,
    put,
    upload,
    write_manifest,
)
from tests.support.music import ABSENT, COVER, encode, matches, seconds, tune


@pytest.fixture
def album(empty, tmp_path):
    """Files 1 to 3 are tracks 1 to 3, of the works W1 to W3. The first two are labelled."""
    for number in (1, 2, 3):
        put(tmp_path / "album" / f"{number}.wav", number)
    index(empty, tmp_path / "album")
    for number in (1, 2, 3):
        edit(empty, number, work_id=f"W{number}")
    label(empty, 1, 2)
    return tmp_path / "album"


@pytest.fixture
def song(empty, tmp_path):
    """A tune as track 1, of the work W."""
    path = write_wav(tmp_path / "songs" / "a.wav", tune(1).samples)
    index(empty, path.parent)
    edit(empty, 1, work_id="W")
    return path


def renumber(album):
    for number in (3, 2, 1):
        (album / f"{number}.wav").rename(album / f"{number + 1}.wav")
    put(album / "1.wav", 9)


def swap(first, second):
    first.rename(spare := first.with_suffix(".tmp"))
    second.rename(first)
    spare.rename(second)


def rip_again(path):
    samples = np.concatenate([np.zeros(22050, np.float32), tune(1).samples])
    return encode(path, samples, "libmp3lame", container="mp3")


def stop_at(count):
    def report(progress):
        if progress.done == count:
            raise KeyboardInterrupt

    return report


RENUMBERED = {1: "2.wav", 2: "3.wav", 3: "4.wav", 4: "1.wav"}


@pytest.mark.parametrize("before", ["nothing", "stopped at 1", "stopped at 2", "the new song"])
def test_everything_follows_the_audio_when_an_album_is_renumbered(
    empty, album, before, monkeypatch
):
    monkeypatch.setitem(batching.BATCH_COLUMNS, "cpu", 1)
    renumber(album)
    if before == "the new song":
        index(empty, album / "1.wav")
    elif before != "nothing":
        with pytest.raises(KeyboardInterrupt):
            index(empty, album, report=stop_at(int(before[-1])))

    summary = index(empty, album, prune=True)

    assert (summary.counts["replaced"], summary.removed) == (0, 0)
    assert column(empty, "filename") == RENUMBERED
    assert column(empty, "work_id") == {1: "W1", 2: "W2", 3: "W3", 4: None}
    assert labelled(empty) == {(1, 2)}


def test_files_of_one_size_and_time_are_followed_when_swapped(empty, album):
    for path in album.iterdir():
        os.utime(path, ns=(0, 0))
    index(empty, album)
    swap(album / "1.wav", album / "2.wav")
    (album / "3.wav").chmod(0o600)

    assert index(empty, album).counts == {"known": 2, "unchanged": 1}
    assert column(empty, "filename") == {1: "2.wav", 2: "1.wav", 3: "3.wav"}


def test_another_rip_keeps_the_track(empty, song, settings):
    played = playable_track(empty, 1)
    rip_again(song)

    assert index(empty, song.parent, prune=True).counts == {"replaced": 1}
    assert (column(empty, "work_id"), column(empty, "codec")) == ({1: "W"}, {1: "mp3"})
    assert column(empty, "bit_rate")[1] == pytest.approx(96000, rel=0.02)
    assert matches(empty, song) == [1]
    assert not played.exists()


@pytest.mark.parametrize("other", ["song", "cover", "take", "clip", "mix"])
def test_other_audio_under_the_old_name_inherits_nothing(empty, song, other):
    samples = {
        "song": lambda: tune(ABSENT).samples,
        "cover": lambda: tune(1, COVER, 1).samples,
        "take": lambda: tune(1, take=1).samples,
        "clip": lambda: seconds(tune(1).samples, 0, 12),
        "mix": lambda: np.concatenate([tune(1).samples, tune(2).samples]),
    }
    write_wav(song, samples[other]())

    summary = index(empty, song.parent)

    assert (summary.counts, column(empty, "work_id")) == ({"added": 1}, {1: "W", 2: None})
    assert summary.notes == ["1 tracks have lost their file to other audio; see --prune"]
    assert index(empty, song.parent, prune=True).removed == 1
    assert column(empty, "work_id") == {2: None}


@pytest.mark.parametrize(("waiting_bytes", "stop"), [(1 << 30, None), (0, None), (1 << 30, 1)])
def test_a_track_is_not_replaced_while_its_audio_is_in_a_later_file(
    empty, song, monkeypatch, waiting_bytes, stop
):
    monkeypatch.setattr(run, "WAITING_BYTES", waiting_bytes)
    monkeypatch.setitem(batching.BATCH_COLUMNS, "cpu", 1)
    index(empty, later := put(song.with_name("z.wav"), 9))
    song.replace(later)
    rip_again(song)

    with suppress(KeyboardInterrupt):
        index(empty, song.parent, report=stop_at(stop))
    index(empty, song.parent, prune=True)

    assert column(empty, "filename") == {1: "z.wav", 3: "a.wav"}
    assert column(empty, "work_id") == {1: "W", 3: None}


@pytest.mark.parametrize("kept_in", ["copy", "upload"])
def test_a_track_is_not_replaced_while_it_has_another_file(empty, song, tmp_path, kept_in):
    copy = tmp_path / "copy.wav"
    shutil.copy(song, copy)
    (index if kept_in == "copy" else upload)(empty, copy)
    rip_again(song)

    assert index(empty, song.parent, prune=True).counts == {"added": 1}
    assert column(empty, "work_id") == {1: "W", 2: None}


@pytest.mark.parametrize(
    ("first", "then", "expected"),
    [
        (",", "A,B", {1: "A", 2: "B"}),
        ("X,X", "A,B", {1: "A", 2: "B"}),
        ("X,X", "A,X", {1: "X", 2: "A"}),
        ("X,X", "Y,Y", {1: "Y"}),
        ("X,", "Y,", {1: "Y"}),
        ("A,B", "B,A", {1: "B", 2: "A"}),
    ],
)
def test_copies_are_one_track_for_each_external_id(empty, tmp_path, first, then, expected):
    folder = put(tmp_path / "m" / "a.wav", 1).parent
    put(folder / "b.wav", 1)
    for ids in (first, then):
        rows = map(",".join, zip(["a.wav", "b.wav"], ids.split(","), strict=True))
        manifest = write_manifest(folder / "m.csv", "external_id", *rows)
        index(empty, folder, manifest=manifest, prune=True)
    assert column(empty, "external_id") == expected
    assert index(empty, manifest=manifest).counts == {"unchanged": 2}


def test_copies_with_their_own_ids_both_survive_a_move(empty, tmp_path):
    old = put(tmp_path / "m" / "old" / "a.wav", 1).parent
    put(old / "b.wav", 1)
    index(empty, manifest=write_manifest(old / "m.csv", "external_id", "b.wav,B", "a.wav,A"))
    shutil.copytree(old, old.with_name("new"))
    shutil.rmtree(old)

    assert index(empty, old.parent, prune=True).removed == 0
    assert column(empty, "filename") == {1: "b.wav", 2: "a.wav"}


@pytest.mark.parametrize("link", ["folder", "file", "hard", "copy"])
def test_a_manifest_describes_a_file_by_any_of_its_paths(empty, tmp_path, link):
    real, music = put(tmp_path / "elsewhere" / "x.wav", 1), tmp_path / "music"
    (music / "W").mkdir(parents=True)
    if link == "folder":
        (music / "W" / "link").symlink_to(real.parent)
    else:
        {"file": os.symlink, "hard": os.link, "copy": shutil.copy}[link](real, music / "W/x.wav")
    index(empty, music, works_from_folders=True)

    work = "" if link == "copy" else "V"
    index(empty, manifest=write_manifest(music / "m.csv", "title,work_id", f"{real},Given,{work}"))

    assert (column(empty, "title"), column(empty, "work_id")) == ({1: "Given"}, {1: work or "W"})


@pytest.mark.parametrize("between", ["nothing", "a run without it"])
def test_an_old_manifest_does_not_move_ids_to_other_audio(empty, album, between):
    rows = (f"{n}.wav,X{n},V{n}" for n in (1, 2, 3))
    manifest = write_manifest(album / "m.csv", "external_id,work_id", *rows)
    index(empty, album, manifest=manifest)
    renumber(album)
    if between != "nothing":
        index(empty, album)

    for _ in range(2):
        warnings = index(empty, album, manifest=manifest).warnings
        assert sorted(problem.path.name for problem in warnings) == ["1.wav", "2.wav", "3.wav"]
        assert column(empty, "external_id") == {1: "X1", 2: "X2", 3: "X3", 4: None}
        assert column(empty, "work_id") == {1: "V1", 2: "V2", 3: "V3", 4: None}

    manifest.touch()
    assert not index(empty, album, manifest=manifest).warnings
    assert column(empty, "external_id") == {1: "X2", 2: "X3", 3: "X3", 4: "X1"}
    assert column(empty, "filename") == RENUMBERED


def test_an_old_manifest_still_describes_another_rip(empty, song):
    manifest = write_manifest(song.with_name("m.csv"), "external_id", "a.wav,X")
    index(empty, manifest=manifest)
    rip_again(song)
    assert not index(empty, manifest=manifest).warnings
    assert column(empty, "external_id") == {1: "X"}


def test_a_move_within_a_work_folder_undoes_no_edit(empty, tmp_path):
    path = put(tmp_path / "m" / "W" / "a.wav", 1)
    index(empty, tmp_path / "m", works_from_folders=True)
    edit(empty, 1, work_id="edited")

    path = path.rename(path.with_name("b.wav"))
    index(empty, tmp_path / "m", works_from_folders=True)
    assert column(empty, "work_id") == {1: "edited"}

    path.parent.rename(tmp_path / "m" / "V")
    index(empty, tmp_path / "m", works_from_folders=True)
    assert column(empty, "work_id") == {1: "V"}
