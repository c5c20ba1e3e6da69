import csv
import json

import numpy as np
import pytest

from indexer.scans.scan import scan
from model.synthetic.non_music import speech
from model.synthetic.perform import Reading
from model.synthetic.tunes import write_wav
from model.units import SAMPLE_RATE
from tests.support.music import ABSENT, as_audio, seconds, tune
from tests.support.service import ADMIN, finished, post_file, samesong, server


def cover_of(number):
    return tune(number, Reading(number - 3, 0.9), take=2).samples


def test_a_concert_becomes_a_timeline(catalogue):
    talk = 0.2 * speech(np.random.default_rng(0), 25 * SAMPLE_RATE)
    parts = [talk, cover_of(4), cover_of(1), cover_of(ABSENT), tune(2).samples, talk, cover_of(4)]
    edges = np.cumsum([0, *map(len, parts)]) / SAMPLE_RATE

    matches = scan(catalogue, as_audio(np.concatenate(parts)).features).matches

    assert [match.track.id for match in matches] == [4, 1, 2, 4]
    assert [match.verdict.relation for match in matches].index("same_recording") == 2
    for match, part in zip(matches, (1, 2, 4, 6), strict=True):
        found = match.verdict.alignment
        assert found.query_start_seconds == pytest.approx(edges[part], abs=6)
        assert found.query_end_seconds == pytest.approx(edges[part + 1], abs=6)


def test_a_medley_of_short_pieces(catalogue):
    pieces = [seconds(cover_of(number), 5, 40) for number in (5, 1, 6)]
    matches = scan(catalogue, as_audio(np.concatenate(pieces)).features).matches
    assert [match.track.id for match in matches] == [5, 1, 6]


@pytest.mark.parametrize("length_seconds", [3, 200])
def test_silence_has_no_matches(catalogue, length_seconds):
    silence = as_audio(np.zeros(length_seconds * SAMPLE_RATE, np.float32))
    assert scan(catalogue, silence.features).matches == []


def test_the_route_and_the_command_agree(catalogue, tmp_path):
    path = write_wav(tmp_path / "concert.wav", np.concatenate([cover_of(4), cover_of(1)]))
    printed = json.loads(samesong("scan", path, "--json").stdout)
    with server() as client:
        assert client.post("/scans", files={"file": b""}).status_code == 422
        job = finished(client, post_file(client, "/scans", path).json())
        before = client.get(f"/scans/{job['id']}").json()
        client.patch("/tracks/1", json={"title": '=A1 "x"'}, headers=ADMIN)
        table, cue = (client.get(f"/scans/{job['id']}/{kind}").text for kind in ("csv", "cue"))
        client.delete("/tracks/4", headers=ADMIN)
        after = client.get(f"/scans/{job['id']}").json()

    assert [row["title"] for row in csv.DictReader(table.splitlines())] == ["tune 4", '\'=A1 "x"']
    minutes, rest = divmod(int(before["matches"][1]["alignment"]["query_start_seconds"]), 60)
    assert f"TRACK 02 AUDIO\n    TITLE \"=A1 'x'\"\n    INDEX 01 {minutes:02}:{rest:02}:" in cue
    assert before["status"] == "succeeded"
    assert [m["alignment"] for m in before["matches"]] == [
        m["alignment"] for m in printed["matches"]
    ]
    assert [[m["track"]["id"] for m in scan["matches"]] for scan in (before, after)] == [
        [4, 1],
        [1],
    ]
