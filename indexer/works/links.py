"""What a match says of two tracks: where they meet, and whether one is a duplicate."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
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
# Sound that is shared at another offset shows a cut, if there is more of it than an edge's blur.
OFFSET_TOLERANCE_SECONDS, CUT_SECONDS = 1.0, 2.0
SILENCE_DB = 45  # below the loudest seconds, so that a quieter copy has the same silences
LOUDEST_COLUMNS = round(2 / COLUMN_SECONDS)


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
    sounds = {track: sounding_moments(cqt) for track, cqt in cqts.items()}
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
                bits(map(_in_query, passages)),
                bits(map(_in_track, passages)),
            )
        )
    return links


def bits(spans: Iterable[tuple[float, float]]) -> int:
    """A set of whole seconds that takes little room: bit n stands for second n."""
    seconds = 0
    for start, end in spans:
        seconds |= (1 << math.ceil(max(start, end, 0))) - (1 << math.floor(max(start, 0)))
    return seconds


def sounding_moments(cqt: bytes) -> Floats:
    """The times of the columns that are not silent, in seconds."""
    levels = np.frombuffer(cqt, COLUMN)["peak_db"] / STEPS_PER_DB
    loud = np.sort(levels)[-LOUDEST_COLUMNS:][0]
    return np.flatnonzero(levels > loud - SILENCE_DB) * COLUMN_SECONDS


def is_duplicate(passages: Sequence[Alignment], query: Floats, track: Floats) -> bool:
    """Whether two copies of a recording, with sound at these moments, could replace each other.

    One with another speed or pitch could not, nor one with a piece cut out, put in or moved.
    """
    if not passages:
        return False
    main = max(passages, key=lambda p: p.query_end_seconds - p.query_start_seconds)
    if main.key_shift_semitones or abs(main.tempo_ratio - 1) > SPEED_TOLERANCE:
        return False
    in_step = [passage for passage in passages if _is_in_step(passage, main)]
    needed = DUPLICATE_SHARE * max(len(query), len(track)) * COLUMN_SECONDS
    for moments, span in ((query, _in_query), (track, _in_track)):
        shared = _seconds_within(moments, map(span, in_step))
        if shared < needed or _seconds_within(moments, map(span, passages)) > shared + CUT_SECONDS:
            return False
    return True


def _is_in_step(passage: Alignment, main: Alignment) -> bool:
    elapsed = (passage.query_start_seconds - main.query_start_seconds) * main.tempo_ratio
    offset = passage.track_start_seconds - main.track_start_seconds - elapsed
    return abs(offset) <= OFFSET_TOLERANCE_SECONDS


def _seconds_within(moments: Floats, spans: Iterable[tuple[float, float]]) -> float:
    inside = [(start <= moments) & (moments <= end) for start, end in spans]
    return float(np.any(inside, axis=0).sum() * COLUMN_SECONDS)


def _in_query(passage: Alignment) -> tuple[float, float]:
    return passage.query_start_seconds, passage.query_end_seconds


def _in_track(passage: Alignment) -> tuple[float, float]:
    return passage.track_start_seconds, passage.track_end_seconds
