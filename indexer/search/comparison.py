"""Judge two recordings against each other, without storing either."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import cast

from model.arrays import Floats
from model.audio.decoding import Audio
from model.matching.memory import MemorySource
from model.matching.verdict import Verdict
from model.recogniser import Recogniser
from model.signals.music.evidence import MusicEvidence


@dataclass(frozen=True)
class Comparison:
    model: str
    query: Audio
    track: Audio
    verdict: Verdict
    similarity: Callable[[], Floats]  # (query frames, track frames), in the matching key


def compare(name: str, recogniser: Recogniser, query: Audio, track: Audio) -> Comparison:
    """The query has the features of a query, and the track those that would be stored."""
    recogniser.complete(both := [dict(query.features), dict(track.features)])
    matcher, music = recogniser.matcher(both[0], MemorySource(both[1:])), recogniser.music
    (finding,) = matcher.run(1, None).findings
    verdict = finding.explained(query.duration_seconds, track.duration_seconds)
    aligned = cast(MusicEvidence, finding.pair.evidence[music.name]).aligned
    similarity = partial(matcher.queries[music].examiner.similarity, aligned)
    return Comparison(name, query, track, verdict, similarity)
