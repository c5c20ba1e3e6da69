from itertools import combinations, permutations

import pytest

from indexer.works.clusters import Clusters
from indexer.works.joining import join_works
from indexer.works.links import Link, bits

WHOLE = bits([(0, 600)])


def within(*tracks, **options):
    return [
        Link(a, b, 0.5, 0.9, in_first=WHOLE, in_second=WHOLE, **options)
        for a, b in combinations(tracks, 2)
    ]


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


def heard(song, medley, start, end, score=0.5):
    return Link(song, medley, score, 0.9, False, WHOLE, bits([(start, end)]))


@pytest.mark.parametrize("scores", list(permutations([0.4, 0.5, 0.6])))
def test_lone_songs_in_different_parts_of_a_track_stay_apart(scores):
    spans = [(0, 110), (95, 205), (200, 300)]
    links = [heard(song, 99, *spans[song], scores[song]) for song in range(3)]
    best = scores.index(0.6)
    assert works_from(links) == [[song, 99] if song == best else [song] for song in range(3)]


@pytest.mark.parametrize("is_duplicate", [False, True])
@pytest.mark.parametrize("medleys", [(90, 91), (90, 91, 92, 93)])
@pytest.mark.parametrize("size", [1, 3])
def test_several_medleys_of_two_songs_do_not_merge_them(size, medleys, is_duplicate):
    first, second = list(range(size)), list(range(10, 10 + size))
    links = within(*first) + within(*second) + within(*medleys, is_duplicate=is_duplicate)
    for medley in medleys:
        links += [heard(song, medley, 0, 100, 0.5 + medley % 2) for song in first]
        links += [heard(song, medley, 100, 200, 1) for song in second]
    assert [[t for t in work if t < 90] for work in works_from(links)] == [first, second]


def test_songs_in_one_part_of_a_medley_are_one_work():
    links = [heard(1, 99, 0, 100, 0.9), heard(2, 99, 20, 90, 0.8), heard(3, 99, 100, 200)]
    assert works_from(links) == [[1, 2, 99], [3]]


def test_versions_that_share_different_passages_with_a_song_do_not_split_its_work():
    parts = [heard(4, 1, 0, 60), heard(5, 1, 100, 160)]
    assert works_from(parts + within(4, 5)) == [[1, 4, 5]]
    assert works_from(parts + within(1, 2, 3) + within(2, 4) + within(3, 5)) == [[1, 2, 3, 4, 5]]


def test_a_label_joins_what_a_medley_would_part():
    works = Clusters()
    works.join(1, 2)
    join_works([heard(1, 99, 0, 100), heard(2, 99, 100, 200)], works)
    assert works.all() == [[1, 2, 99]]
