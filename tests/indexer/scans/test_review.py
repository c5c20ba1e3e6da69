import csv

import pytest

from tests.support.scans import add_tracks, gaps, keep, play, spans
from tests.support.service import ADMIN, client_with

FINDS = [play(1, 0, 100), play(2, 110, 200, "version", 0.85), play(3, 300, 340, None, 0.6)]


@pytest.fixture
def client(empty):
    add_tracks(empty, {"work_id": "A"}, {"work_id": "B"}, {"work_id": "C"}, {"work_id": "A"})
    with client_with(empty) as client:
        client.scan_id = keep(empty, *FINDS, speech=[(100, 110)])
        yield client


def scan(client):
    return client.get(f"/scans/{client.scan_id}").json()


def decide(client, find, status="confirmed", **corrections):
    return client.put(
        f"/finds/{find}/decision", json={"status": status} | corrections, headers=ADMIN
    )


def used(client):
    return {row["work_id"]: row["seconds"] for row in client.get("/report").json()["items"]}


def test_the_queue_holds_weak_matches_and_near_misses(client):
    queue = client.get("/finds").json()
    assert [(find["id"], find["is_match"]) for find in queue["items"]] == [(2, True), (3, False)]
    assert queue["total"] == client.get("/report").json()["doubtful"] == 2
    assert client.get("/finds?limit=1&offset=1").json()["items"] == queue["items"][1:]
    assert used(client) == {"A": 100, "B": 90}


def test_a_sure_version_with_unsure_edges_counts_and_is_queued(empty, client):
    versions = play(1, 0, 50, "version", 0.99, 0.6), play(2, 60, 90, "version", 0.99, 0.97)
    scan_id = keep(empty, *versions, play(3, 100, 130, "version", 0.85, 0.6))
    queue = client.get(f"/finds?scan_id={scan_id}").json()["items"]
    assert [(find["track"]["id"], find["doubt"]) for find in queue] == [(1, "edges"), (3, "match")]
    assert used(client) == {"A": 150, "B": 120, "C": 30}
    assert decide(client, queue[0]["id"], end_seconds=55).json()["doubt"] is None


def test_a_corrected_work_brings_its_own_title_and_iswc(client):
    client.patch("/works/A", json={"title": "Wrong", "iswc": "T0000000010"}, headers=ADMIN)
    client.patch("/works/C", json={"title": "Right", "iswc": "T0000000021"}, headers=ADMIN)
    assert decide(client, 1, work_id="C").json()["work_title"] == "Right"
    row = next(csv.DictReader(client.get(f"/scans/{client.scan_id}/csv").text.splitlines()))
    assert (row["work_id"], row["work_title"], row["iswc"]) == ("C", "Right", "T0000000021")


def test_decisions_change_the_timeline_and_the_report_and_can_be_undone(client):
    before = scan(client)
    assert gaps(before) == [(100, 110, "speech"), (200, 1000, "music")]

    decide(client, 1, work_id="C", end_seconds=90)
    decide(client, 2, "rejected")
    corrected = decide(client, 3, track_id=4, start_seconds=290).json()

    after = scan(client)
    assert spans(after["matches"]) == [(1, 0, 90), (4, 290, 340)]
    assert spans(after["rejected"]) == [(2, 110, 200)]
    assert gaps(after) == [
        (90, 100, "music"),
        (100, 110, "speech"),
        (110, 290, "music"),
        (340, 1000, "music"),
    ]
    assert (corrected["work_id"], corrected["relation"]) == ("A", "version")
    assert used(client) == {"C": 90, "A": 50}
    assert client.get("/finds").json()["total"] == 0

    for find in (1, 2, 3):
        assert client.delete(f"/finds/{find}/decision", headers=ADMIN).is_success
    assert scan(client) == before


def test_decisions_outlast_a_new_check(empty, client):
    decide(client, 1, "rejected")
    decide(client, 3, end_seconds=360)

    # The rejected work comes back through another track, and the confirmed find gets a rival.
    again = [play(4, 1, 99), play(2, 111, 200), play(3, 302, 341), play(1, 300, 350)]
    keep(empty, *again, play(1, 500, 600), again=client.scan_id)

    after = scan(client)
    assert spans(after["matches"]) == [(2, 111, 200), (3, 300, 360), (1, 500, 600)]
    assert [find["id"] for find in after["matches"][:2]] == [2, 3]
    assert spans(after["doubtful"]) == [(1, 300, 350)]
    assert used(client) == {"A": 100, "B": 89, "C": 60}


def test_a_missed_play_is_added_and_outlasts_a_new_check(empty, client):
    def add(track, start, end, scan_id=client.scan_id):
        play = {"track_id": track, "start_seconds": start, "end_seconds": end}
        return client.post(f"/scans/{scan_id}/finds", json=play, headers=ADMIN)

    refused = add(3, 700, 600), add(3, 900, 1100), add(9, 600, 700), add(3, 600, 700, "none")
    assert [answer.status_code for answer in refused] == [422, 422, 404, 404]
    added = add(3, 600, 700).json()
    assert (added["status"], added["relation"], added["work_id"]) == ("confirmed", "version", "C")
    assert gaps(scan(client))[1:] == [(200, 600, "music"), (700, 1000, "music")]

    keep(empty, play(3, 610, 690), again=client.scan_id)
    assert used(client) == {"C": 100}
    client.delete(f"/finds/{added['id']}/decision", headers=ADMIN)
    assert used(client) == {}


def test_a_deleted_tracks_play_stays_until_another_track_explains_it(empty, client):
    client.patch("/tracks/2", json={"title": "Last title", "work_id": "Z"}, headers=ADMIN)
    for track in (1, 2):
        client.delete(f"/tracks/{track}", headers=ADMIN)

    keep(empty, play(4, 0, 101), again=client.scan_id)

    first, second = scan(client)["matches"]
    assert (first["track"]["id"], first["track"]["deleted"]) == (4, False)
    assert (second["track"]["title"], second["track"]["deleted"]) == ("Last title", True)
    assert gaps(scan(client)) == [(101, 110, "music"), (200, 1000, "music")]
    assert used(client) == {"A": 101, "Z": 90}


@pytest.mark.parametrize(
    ("decision", "status", "cause"),
    [
        ({"start_seconds": 100}, 422, "must start before it ends"),
        ({"end_seconds": 1002}, 422, "ends at 1000.0 s"),
        ({"work_id": "none"}, 404, "no work"),
        ({"track_id": 2**40}, 404, "no track"),
        ({"status": "rejected", "work_id": "B"}, 422, "no corrections"),
    ],
)
def test_a_bad_decision_leaves_the_one_before(client, decision, status, cause):
    before = decide(client, 1, end_seconds=50).json()
    refused = decide(client, 1, **decision)
    assert (refused.status_code, cause in refused.json()["detail"]) == (status, True)
    assert client.get("/finds/1").json() == before


def test_only_an_admin_changes_anything(client):
    before, address = scan(client), f"/scans/{client.scan_id}"
    answers = [
        client.put("/finds/1/decision", json={"status": "rejected"}),
        client.delete("/finds/1/decision"),
        client.patch(address, json={"name": "other"}),
        client.delete(address),
        client.post(f"{address}/recheck"),
        client.post("/scans/recheck"),
    ]
    assert [answer.status_code for answer in answers] == [401] * 6
    assert scan(client) == before
