"""Judge two recordings against each other, without storing either."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from model.arrays import Floats
from model.audio.decoding import Audio
from model.matching.matcher import Contender, Judge, Verdict
from model.recogniser import Recogniser
from model.signals.music.similarity import Recordings, similarities


@dataclass(frozen=True)
class Comparison:
    model: str
    query: Audio
    track: Audio
    verdict: Verdict
    similarity: Callable[[], Floats]  # (query frames, track frames), in the matching key


def compare(name: str, recogniser: Recogniser, query: Audio, track: Audio) -> Comparison:
    query_cqt, track_cqt = query.stored_cqt(), track.stored_cqt()
    first, second = recogniser.analyse([query_cqt, track_cqt])
    similarity = similarities(Recordings.of([first.embeddings]), Recordings.of([second.embeddings]))
    judge = Judge(recogniser.calibration, query_cqt, first.outline, catalogue_size=1)
    heard = judge.hear([Contender(second.outline, similarity.item(), lambda: track_cqt)])
    verdict = replace(judge.verdicts(heard)[0], alignment=judge.alignment(heard[0]))
    return Comparison(name, query, track, verdict, partial(judge.similarity, heard[0]))
