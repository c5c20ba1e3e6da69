import csv

import numpy as np
import pytest
import soxr

from indexer.ingest.uploads import remove_track
from indexer.storage.tables.tracks import Track
from indexer.works.groups import find_groups
from indexer.works.labels import set_label
from indexer.works.suggestions import all_groups, last_grouping
from model.synthetic.tunes import write_wav
from model.units import SAMPLE_RATE
from tests.support.music import COVERED, encode, index_folder, seconds, tune
from tests.support.service import samesong


def add(catalogue, path, *pieces):
    index_folder(catalogue, write_wav(path, np.concatenate(pieces)))


def silence(length):
    return np.zeros(length * SAMPLE_RATE, np.float32)


def suggested(catalogue):
    """Each track's group and original."""
    with catalogue.database.reading() as session:
        return {
            member.track.id: (group.group, member.duplicate_of)
            for group in all_groups(session, catalogue.settings)
            for member in group.members
        }


def is_stale(catalogue):
    with catalogue.database.reading() as session:
        return last_grouping(session)[1]


@pytest.fixture
def copies(empty, tmp_path):
    """Three encodings of a tune, grouped."""
    add(empty, tmp_path / "1.wav", tune(1).samples)
    index_folder(empty, encode(tmp_path / "2.ogg", tune(1).samples, "libopus", 48000))
    add(empty, tmp_path / "3.wav", tune(1).samples / 2)
    find_groups(empty)
    assert suggested(empty) == {1: (1, None), 2: (1, 1), 3: (1, 1)}
    return empty


def test_works_and_duplicates_as_csv(catalogue, cover, tmp_path):
    index_folder(catalogue, cover)
    index_folder(catalogue, write_wav(tmp_path / "=quieter.wav", tune(5).samples / 2))
    index_folder(catalogue, write_wav(tmp_path / "clip.wav", seconds(tune(1).samples, 10, 35)))

    output = samesong("groups", "--out", tmp_path / "groups.csv").stdout

    rows = list(csv.DictReader((tmp_path / "groups.csv").read_text().splitlines()))
    found = {row["filename"]: (int(row["group"]), row["duplicate_of"]) for row in rows}
    assert output == "9 tracks: 3 groups of two or more, 1 duplicates\n"
    assert found == {f"tune {n}.wav": (n, "") for n in range(1, 7)} | {
        "cover.wav": (COVERED, ""),
        "'=quieter.wav": (5, "5"),
        "clip.wav": (1, ""),
    }
    assert ",".join(rows[0]).startswith(
        "track_id,group,duplicate_of,confidence,external_id,title,artist,album,year,isrc,work_id,"
        "filename,duration_seconds,"
    )
    assert str(cover) in [row["path"] for row in rows]


def test_labels_overrule_the_sound(catalogue, cover):
    index_folder(catalogue, cover)
    with catalogue.database.writing() as session:
        set_label(session, 7, COVERED, same_work=False)
        set_label(session, 1, 2, same_work=True)
    find_groups(catalogue)
    assert [group for group, _ in suggested(catalogue).values()] == [1, 1, 3, 4, 5, 6, 7]


def test_groups_and_originals_name_tracks_that_exist(copies):
    remove_track(copies, 1)
    assert suggested(copies) == {2: (2, None), 3: (2, 2)}
    remove_track(copies, 2)
    assert suggested(copies) == {3: (3, None)}


def test_the_last_copy_on_disk_is_no_duplicate(copies, tmp_path):
    (tmp_path / "1.wav").unlink()
    (tmp_path / "2.ogg").unlink()
    assert suggested(copies) == {1: (1, 3), 2: (1, 3), 3: (1, None)}


def test_a_track_with_other_audio_is_no_longer_an_original(copies):
    with copies.database.writing() as session:
        session.get(Track, 1).audio_digest = "other"
    assert suggested(copies) == {2: (2, None), 3: (2, 2)}


def test_a_grouping_knows_that_the_catalogue_has_changed(copies, tmp_path):
    def label():
        with copies.database.writing() as session:
            set_label(session, 1, 2, same_work=False)

    def swap():
        remove_track(copies, 3)
        add(copies, tmp_path / "4.wav", tune(2).samples)

    index_folder(copies, tmp_path / "1.wav")
    for change in (label, swap, lambda: remove_track(copies, 2)):
        assert not is_stale(copies)
        change()
        assert is_stale(copies)
        find_groups(copies)


@pytest.mark.parametrize("take", [0, 1], ids=["recordings", "versions"])
def test_a_medley_does_not_join_its_songs(empty, tmp_path, take):
    for number in (1, 2, 4):
        add(empty, tmp_path / f"{number}.wav", tune(number).samples)
    add(empty, tmp_path / "medley.wav", *(tune(n, take=take).samples for n in (1, 2, 4)))
    add(empty, tmp_path / "another.wav", *(tune(n, take=2 * take).samples for n in (2, 1)))
    find_groups(empty)
    found = suggested(empty)
    assert [found[track] for track in (1, 2, 3)] == [(1, None), (2, None), (3, None)]
    assert {found[4], found[5]} <= {(1, None), (2, None), (3, None)}


def test_silence_at_either_end_does_not_count(empty, tmp_path):
    song = seconds(tune(1).samples, 0, 30)
    hiss = np.random.default_rng(0).normal(0, 1e-4, 20 * SAMPLE_RATE).astype(np.float32)
    shapes = [[song], [song, silence(15)], [hiss, song], [silence(40), song / 4, silence(90)]]
    for number, pieces in enumerate(shapes):
        add(empty, tmp_path / f"{number}.wav", *pieces)
    add(empty, tmp_path / "clip.wav", seconds(song, 0, 15), silence(30))
    find_groups(empty)
    assert suggested(empty) == {1: (1, None), 2: (1, 1), 3: (1, 1), 4: (1, 1), 5: (1, None)}


def test_an_edit_or_another_speed_is_no_duplicate(empty, tmp_path):
    song = np.concatenate([tune(1).samples, tune(2).samples])
    add(empty, tmp_path / "song.wav", song)
    add(empty, tmp_path / "faster.wav", soxr.resample(song, 1.02 * SAMPLE_RATE, SAMPLE_RATE))
    add(empty, tmp_path / "edit.wav", song[: -14 * SAMPLE_RATE], song[-9 * SAMPLE_RATE :])
    find_groups(empty)
    assert suggested(empty) == {1: (1, None), 2: (1, None), 3: (1, None)}
