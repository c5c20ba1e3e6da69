"""What a match says of two tracks: where they meet, and whether one is a duplicate."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy.orm import Session

from indexer.search.queries import Candidate
from indexer.storage.features import read_kind
from model.arrays import Floats
from model.signals.music.stored_cqt import COLUMN, CQT, STEPS_PER_DB
from model.signals.passage import Alignment
from model.units import COLUMN_SECONDS

# A duplicate shares this much of the sound of both tracks. A clip or a mix does not.
DUPLICATE_SHARE = 0.8
SPEED_TOLERANCE = 0.01  # two rips of one record differ by less
# Sound that is shared at another offset shows a cut, if there is more of it than a path strays.
OFFSET_TOLERANCE_SECONDS, STRAY_SECONDS = 0.75, 4.0
SILENCE_DB = 45  # below the loudest seconds, so that a quieter copy has the same silences
LOUDEST_COLUMNS = round(2 / COLUMN_SECONDS)

Sounding = NDArray[np.bool]  # for each column of a CQT, whether it is not silent


@dataclass(frozen=True, slots=True)
class Link:
    first: int
    second: int
    score: float
    confidence: float
    is_duplicate: bool = False
    # The seconds of each track that the two share, as `bits` gives them.
    in_first: int = 0
    in_second: int = 0


def links_of(session: Session, track_id: int, matches: Sequence[Candidate]) -> list[Link]:
    copies = [m.track.id for m in matches if m.verdict.relation == "same_recording"]
    cqts = read_kind(session, CQT, [track_id, *copies]) if copies else {}
    sounds = {track: sounding_columns(cqt) for track, cqt in cqts.items()}
    links = []
    for match in matches:
        other, verdict, passages = match.track.id, match.verdict, match.verdict.passages
        is_copy = {track_id, other} <= sounds.keys()
        links.append(
            Link(
                track_id,
                other,
                verdict.score,
                verdict.confidence or 0,
                is_copy and is_duplicate(passages, sounds[track_id], sounds[other]),
                bits((p.query_start_seconds, p.query_end_seconds) for p in passages),
                bits((p.track_start_seconds, p.track_end_seconds) for p in passages),
            )
        )
    return links


def bits(spans: Iterable[tuple[float, float]]) -> int:
    """A set of whole seconds that takes little room: bit n stands for second n."""
    seconds = 0
    for start, end in spans:
        seconds |= (1 << math.ceil(max(start, end, 0))) - (1 << math.floor(max(start, 0)))
    return seconds


def sounding_columns(cqt: bytes) -> Sounding:
    levels = np.frombuffer(cqt, COLUMN)["peak_db"] / STEPS_PER_DB
    return levels > np.sort(levels)[-LOUDEST_COLUMNS:][0] - SILENCE_DB


def is_duplicate(passages: Sequence[Alignment], query: Sounding, track: Sounding) -> bool:
    """Whether two copies of a recording, with sound in these columns, could replace each other.

    One with another speed or pitch could not, nor one with a piece cut out, put in or moved.
    """
    if not passages:
        return False
    main = max(passages, key=lambda p: p.query_end_seconds - p.query_start_seconds)
    if main.key_shift_semitones or abs(main.tempo_ratio - 1) > SPEED_TOLERANCE:
        return False
    moments = np.flatnonzero(query) * COLUMN_SECONDS
    places = np.array([_in_track(passage, moments) for passage in passages])
    offsets = places - main.tempo_ratio * moments
    if not (aligned := ~np.isnan(places).all(axis=0)).any():
        return False
    usual = np.nanquantile(offsets, 0.5, method="nearest")
    in_step = (abs(offsets - usual) <= OFFSET_TOLERANCE_SECONDS).any(axis=0)
    if (aligned & ~in_step).sum() * COLUMN_SECONDS > STRAY_SECONDS:
        return False
    columns = np.rint((usual + main.tempo_ratio * moments[in_step]) / COLUMN_SECONDS).astype(int)
    shared = track[columns.clip(0, len(track) - 1)].sum()
    return bool(shared >= DUPLICATE_SHARE * max(query.sum(), track.sum()))


def _in_track(passage: Alignment, moments: Floats) -> Floats:
    """The track's second for each of these seconds of the query; NaN outside the passage."""
    ours, theirs = passage.points().T
    return np.interp(moments, ours, theirs, left=np.nan, right=np.nan)
