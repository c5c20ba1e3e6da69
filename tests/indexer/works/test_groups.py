import csv
from itertools import combinations

import pytest

from indexer.storage.metadata import Metadata
from indexer.storage.tracks import edit_track
from indexer.works.clusters import Clusters, Link, join_works
from indexer.works.groups import find_groups, list_groups
from indexer.works.labels import remove_label, set_label, works_of_tracks
from model.synthetic.tunes import write_wav
from tests.support.music import COVERED, index_folder, seconds, tune
from tests.support.service import samesong


def within(*tracks, **options):
    return [Link(a, b, 0.5, 0.9, **options) for a, b in combinations(tracks, 2)]


def works_from(links):
    works = Clusters()
    join_works(links, works)
    return works.all()


@pytest.mark.parametrize("size", [2, 3, 6])
def test_one_wrong_link_merges_no_works_even_if_it_is_the_strongest(size):
    first, second = list(range(size)), list(range(10, 10 + size))
    assert works_from([Link(0, 10, 1, 1), *within(*first), *within(*second)]) == [first, second]


def test_copies_of_a_wrong_link_count_once():
    copies = within(0, 5, is_duplicate=True) + within(10, 15, is_duplicate=True)
    links = copies + within(0, 5, 1) + within(10, 15, 11) + within(0, 5, 10, 15)
    assert works_from(links) == [[0, 1, 5], [10, 11, 15]]


def test_a_medley_joins_one_of_its_works():
    assert works_from(within(1, 2, 3, 99) + within(4, 5, 99)) == [[1, 2, 3, 99], [4, 5]]


def test_halves_of_a_work_merge_by_two_links():
    assert works_from(within(1, 2, 3) + within(4, 5, 6) + within(1, 4) + within(2, 5)) == [
        [1, 2, 3, 4, 5, 6]
    ]


def test_works_and_duplicates_as_csv(catalogue, cover, tmp_path):
    index_folder(catalogue, cover)
    index_folder(catalogue, write_wav(tmp_path / "=quieter.wav", tune(5).samples / 2))
    index_folder(catalogue, write_wav(tmp_path / "clip.wav", seconds(tune(1).samples, 10, 35)))

    output = samesong("groups", "--out", tmp_path / "groups.csv").stdout

    rows = csv.DictReader((tmp_path / "groups.csv").read_text().splitlines())
    found = {row["filename"]: (int(row["group"]), row["duplicate_of"]) for row in rows}
    assert output == "9 tracks: 3 groups of two or more, 1 duplicates\n"
    assert found == {f"tune {n}.wav": (n, "") for n in range(1, 7)} | {
        "cover.wav": (COVERED, ""),
        "'=quieter.wav": (5, "5"),
        "clip.wav": (1, ""),
    }


def test_labels_overrule_the_sound(catalogue, cover):
    index_folder(catalogue, cover)
    with catalogue.database.writing() as session:
        set_label(session, 7, COVERED, same_work=False)
        set_label(session, 1, 2, same_work=True)
    find_groups(catalogue)
    with catalogue.database.reading() as session:
        page, total = list_groups(session, 10, 0)
    assert ([[member.track.id for member in group] for group in page], total) == ([[1, 2]], 1)


def test_labels_and_work_ids_make_the_works_for_training(catalogue):
    with catalogue.database.writing() as session:
        for track_id, work in {1: "a", 2: "a", 3: "a", 4: "b"}.items():
            edit_track(session, track_id, Metadata(work_id=work))
        set_label(session, 3, 1, same_work=False)
        set_label(session, 2, 4, same_work=True)
        set_label(session, 5, 6, same_work=True)
        works = works_of_tracks(session, seen={"b"})
        assert works[1] == works[2] == works[4] == "b"
        assert len({works[1], works[3], works[5]}) == 3
        assert works[5] == works[6]

        for pair in ((1, 3), (4, 2), (6, 5)):
            remove_label(session, *pair)
        assert works_of_tracks(session) == {1: "a", 2: "a", 3: "a", 4: "b"}
