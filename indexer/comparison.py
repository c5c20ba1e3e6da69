"""Judge two recordings against each other, without storing either."""

from dataclasses import dataclass

from model.audio import Audio
from model.cqt import stored_cqt
from model.matching import Judge, Verdict
from model.recogniser import Recogniser
from model.similarity import Recordings, similarities


@dataclass(frozen=True)
class Comparison:
    model: str
    query: Audio
    track: Audio
    verdict: Verdict


def compare(name: str, recogniser: Recogniser, query: Audio, track: Audio) -> Comparison:
    query_cqt, track_cqt = (stored_cqt(a.samples, recogniser.device) for a in (query, track))
    first, second = recogniser.analyse([query_cqt, track_cqt])
    similarity = similarities(Recordings.of([first.embeddings]), Recordings.of([second.embeddings]))
    judge = Judge(recogniser.calibration, query_cqt, first.outline, catalogue_size=1)
    verdict = judge.verdict(judge.score(second.outline, similarity.item(), lambda: track_cqt))
    return Comparison(name, query, track, verdict)
