"""The rules by which links make works. Their cost grows in step with the number of links."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from indexer.works.clusters import Clusters
from indexer.works.links import Link

# Two matches lie in the same part of a track if they overlap by this much of the shorter one.
# An alignment may run on for some seconds into the next song.
SAME_PART_SHARE = 1 / 3

Pair = tuple[int, int]


def join_works(links: list[Link], works: Clusters) -> Clusters:
    """Join `works` along the links, and return the sets of duplicates.

    Duplicates count as one recording. A lone recording joins a work by one link. Two works merge
    only by links from two recordings on each side, so that a wrong link does not do it. Songs
    that match different parts of one track, a medley, do not come together through it.
    """
    recordings = Clusters()
    for link in links:
        if link.is_duplicate and works.join(link.first, link.second):
            recordings.join(link.first, link.second)
    pairs = _by_trust(links, recordings)
    places = _places(links, recordings)
    linked: dict[int, set[int]] = defaultdict(set)
    for first, second in pairs:
        linked[first].add(second)
        linked[second].add(first)
    medleys = {t for t in places if _sides(places[t], linked, works)}
    doubtful = set(map(recordings.root, medleys))
    # Versions that share only a verse or a chorus with a song make it look like a medley.
    # What is one work without such tracks stays one.
    _join([pair for pair in pairs if doubtful.isdisjoint(pair)], works, recordings)
    for sides in [_sides(places[track], linked, works) for track in sorted(medleys)]:
        works.keep_apart(sides)
    _join(pairs, works, recordings)
    return recordings


def _by_trust(links: list[Link], recordings: Clusters) -> list[Pair]:
    """Links inside a work share their neighbours, and go before those that lead out of it."""
    neighbours: dict[int, set[int]] = defaultdict(set)  # each recording is its own, too
    scores: dict[Pair, float] = defaultdict(float)
    for link in links:
        first, second = sorted(map(recordings.root, (link.first, link.second)))
        if first != second:
            neighbours[first] |= {first, second}
            neighbours[second] |= {first, second}
            scores[first, second] = max(scores[first, second], link.score)

    def trust(pair: Pair) -> tuple[float, float]:
        ours, theirs = neighbours[pair[0]], neighbours[pair[1]]
        common = len(ours & theirs)
        return common / (len(ours) + len(theirs) - common), scores[pair]

    return sorted(scores, key=trust, reverse=True)


def _places(links: list[Link], recordings: Clusters) -> dict[int, dict[int, int]]:
    """For each track, the seconds of it that each other recording matches."""
    places: dict[int, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    for link in links:
        first, second = recordings.root(link.first), recordings.root(link.second)
        if first != second and link.in_first and link.in_second:
            places[link.first][second] |= link.in_first
            places[link.second][first] |= link.in_second
    return places


def _sides(
    places: Mapping[int, int], linked: Mapping[int, set[int]], works: Clusters
) -> dict[int, set[int]]:
    """The songs of a medley that each recording matches. Empty if the track holds just one."""
    parts: list[int] = []
    for seconds in sorted(places.values(), key=int.bit_count):
        if not any(_overlap(seconds, part) for part in parts):
            parts.append(seconds)
    if len(parts) < 2:
        return {}
    touched = {
        recording: [number for number, part in enumerate(parts) if _overlap(seconds, part)]
        for recording, seconds in places.items()
    }
    part_of = {recording: own[0] for recording, own in touched.items() if len(own) == 1}
    songs, part_of_work = Clusters(), dict[int, int]()
    for recording, part in part_of.items():
        songs.join(part, part_of_work.setdefault(works.root(recording), part))
        for other in part_of.keys() & linked[recording]:
            songs.join(part, part_of[other])
    if len(songs.all()) < 2:
        return {}
    return {recording: set(map(songs.root, own)) for recording, own in touched.items()}


def _overlap(ours: int, theirs: int) -> bool:
    shorter = min(ours.bit_count(), theirs.bit_count())
    return (ours & theirs).bit_count() > SAME_PART_SHARE * shorter


def _join(pairs: list[Pair], works: Clusters, recordings: Clusters) -> None:
    borders = _Borders(pairs, works, recordings)
    for pair in pairs:
        ours, theirs = map(works.root, pair)
        if ours != theirs and borders.allow(ours, theirs) and works.join(ours, theirs):
            kept = works.root(ours)
            borders.merge(kept, theirs if kept == ours else ours)


class _Borders:
    """How many recordings each work has, and which of them have a link into each other work."""

    def __init__(self, pairs: Iterable[Pair], works: Clusters, recordings: Clusters) -> None:
        self.ends: dict[int, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
        for first, second in pairs:
            if (ours := works.root(first)) != (theirs := works.root(second)):
                self.ends[ours][theirs].add(first)
                self.ends[theirs][ours].add(second)
        roots = {recordings.root(track) for members in works.all() for track in members}
        self.sizes = Counter(map(works.root, roots))

    def allow(self, ours: int, theirs: int) -> bool:
        if min(self.sizes[ours], self.sizes[theirs]) == 1:
            return True
        return min(len(self.ends[ours][theirs]), len(self.ends[theirs][ours])) > 1

    def merge(self, kept: int, gone: int) -> None:
        self.sizes[kept] += self.sizes.pop(gone)
        for other, recordings in self.ends.pop(gone).items():
            facing = self.ends[other].pop(gone)
            if other != kept:
                self.ends[kept][other] |= recordings
                self.ends[other][kept] |= facing
