"""Change the passages of a play."""

import numpy as np

from model.signals.passage import Alignment


def moved_edges(passage: Alignment, start: float, end: float, track_seconds: float) -> Alignment:
    """The edges in the track move along the path, and beyond it at the passage's tempo."""
    ours, theirs = passage.points().T
    edges = np.array([start, end])
    beyond = (edges - edges.clip(ours[0], ours[-1])) * passage.tempo_ratio
    track_edges = (np.interp(edges, ours, theirs) + beyond).clip(0, track_seconds)
    first, last = track_edges.tolist()
    path = tuple((q, t) for q, t in passage.path if start < q < end and first < t < last)
    start, end = edges.tolist()
    return Alignment(
        start, end, first, last, passage.key_shift_semitones, passage.tempo_ratio, path
    )


def spanning(passages: tuple[Alignment, ...]) -> Alignment:
    """One alignment through them all, in the key and tempo of the longest."""
    points = np.concatenate([passage.points() for passage in passages])
    points[:, 1] = np.maximum.accumulate(points[:, 1])
    (start, first), *path, (end, last) = map(tuple, points.tolist())
    longest = max(passages, key=lambda p: p.query_end_seconds - p.query_start_seconds)
    return Alignment(
        start, end, first, last, longest.key_shift_semitones, longest.tempo_ratio, tuple(path)
    )
