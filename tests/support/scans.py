"""Scans whose finds are given, for the tests of what happens after a search."""

import datetime as dt
import uuid
from dataclasses import replace

import numpy as np

from indexer.scans import keeping
from indexer.scans.keeping import Filing
from indexer.scans.records import get_scan
from indexer.scans.results import Timeline
from indexer.search.queries import Candidate
from indexer.storage.assignment import assign
from indexer.storage.database import read_state
from indexer.storage.tables.tracks import Track
from model.audio.decoding import Audio
from model.matching.gaps import Gap, uncovered
from model.matching.verdict import Verdict
from model.signals.passage import Alignment
from model.synthetic.tunes import write_wav
from tests.support.music import tune

DAY = dt.date(2027, 1, 15)


def add_tracks(catalogue, *labels):
    """Tracks without sound, numbered from 1."""
    with catalogue.database.writing() as session:
        for number, values in enumerate(labels, 1):
            name = f"{number}.wav"
            track = Track(filename=name, duration_seconds=200, audio_digest=name, tags={})
            track.fields, track.credits = {}, {}
            assign(session, track, {"title": f"title {number}"} | values)
            session.add(track)
        read_state(session).track_count += len(labels)


def play(track, start, end, relation="same_recording", confidence=0.99, edge_confidence=None):
    """Without a relation, it is just below the threshold."""
    found = Alignment(start, end, 0, end - start, 0, 1)
    verdict = Verdict(0.9, confidence, bool(relation), relation, (), found, (found,))
    return track, replace(verdict, edge_confidence=edge_confidence)


def keep(catalogue, *plays, date=DAY, name="show", speech=(), again=None, seconds=1000):
    """What is neither played nor speech is music. `again` is the id of a scan to check again."""
    with catalogue.database.writing() as session:
        found = [Candidate(session.get_one(Track, track), verdict) for track, verdict in plays]
        matches = [c for c in found if c.verdict.is_match]
        heard = (c.verdict.alignment for c in matches)
        spans = [*speech, *((a.query_start_seconds, a.query_end_seconds) for a in heard)]
        gaps = [Gap(*span, "music") for span in uncovered(spans, seconds)]
        gaps += [Gap(*span, "speech") for span in speech]
        timeline = Timeline("model", seconds, matches, gaps, [c for c in found if c not in matches])
        audio, filing = Audio({}, seconds, digest=uuid.uuid4().hex), Filing(name, date)
        scan = get_scan(session, again) if again else keeping.new_scan(session, audio, filing)
        keeping.finish(session, scan, keeping.Search(timeline, ""))
    return scan.id


def programme(path, *numbers):
    path.parent.mkdir(exist_ok=True)
    return write_wav(path, np.concatenate([tune(number).samples for number in numbers]))


def spans(finds):
    edges = ("query_start_seconds", "query_end_seconds")
    return [(f["track"]["id"], *(f["alignment"][edge] for edge in edges)) for f in finds]


def gaps(scan):
    return [tuple(gap.values()) for gap in scan["gaps"]]
