import csv
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest

from indexer.works.groups import find_groups
from model.synthetic.tunes import write_wav
from tests.support.music import index_folder, tune
from tests.support.service import ADMIN, post_file

ISWC = "T-000.000.001-0"


def post(client, route, status=200, **body):
    response = client.post(route, json=body, headers=ADMIN)
    assert response.status_code == status, response.text
    return response.json()


def edit(client, track_id, **changes):
    return client.patch(f"/tracks/{track_id}", json=changes, headers=ADMIN).json()


def found(client, route, q):
    return [item["id"] for item in client.get(route, params={"q": q}).json()["items"]]


def table(response):
    return list(csv.DictReader(response.content.decode("utf-8-sig").splitlines()))


def groups(client, show="all"):
    items = client.get(f"/groups?show={show}").json()["items"]
    return [[member["track"]["id"] for member in group["members"]] for group in items]


def work_ids(client):
    return {track["id"]: track["work_id"] for track in client.get("/tracks").json()["items"]}


@pytest.fixture
def grouped(client, catalogue, cover, tmp_path):
    """Track 7 is a cover of 3, and 8 a duplicate of 5."""
    index_folder(catalogue, cover)
    index_folder(catalogue, write_wav(tmp_path / "quieter.wav", tune(5).samples / 2))
    find_groups(catalogue)
    return client


def test_the_life_of_a_work(client):
    name, fields = "00/12 é?", {"Publisher": "=SUM(A1)", "Share": "50"}
    route = f"/works/{quote(name, safe='')}"
    post(client, "/works", 201, id=name, title="Été", iswc=ISWC, fields=fields)
    post(client, "/works", 409, id=name)
    post(client, "/works", 409, iswc="T0000000010")
    assert edit(client, 2, work_id=name)["iswc"] == ISWC
    client.patch(route, json={"writers": "Bjørn", "fields": {"Share": None}}, headers=ADMIN)

    work = client.get(route).json()
    assert (work["track_count"], work["track_title"]) == (1, "tune 2")
    assert [(track["id"], track["writers"]) for track in work["tracks"]] == [(2, "Bjørn")]
    for words in ("ete bjorn", "t0000000010", ISWC, "sum", "tune ete"):
        assert (found(client, "/works", words), found(client, "/tracks", words)) == ([name], [2])
    assert found(client, "/works", "ete 3.wav") == []
    (row,) = table(client.get("/works.csv"))
    assert list(row.values()) == [name, "Été", ISWC, "Bjørn", "1", "'=SUM(A1)"]

    assert client.delete(route, headers=ADMIN).status_code == 204
    assert (client.get(route).status_code, work_ids(client)[2]) == (404, None)
    assert found(client, "/tracks", "ete") == []


def test_merging_works_loses_nothing(client):
    edit(client, 1, work_id="a", work_title="Song", writers="Ann")
    edit(client, 2, work_id="b", iswc=ISWC, writers="Bo")
    edit(client, 3, iswc="T0000000021")
    work = post(client, "/works/a/merge", work_id="b")
    assert (work["iswc"], work["writers"], work["track_count"]) == (ISWC, "Ann; Bo", 2)
    assert "ISWCs" in post(client, "/works/a/merge", 409, work_id="T0000000021")["detail"]
    post(client, "/works/a/merge", 422, work_id="a")
    assert set(found(client, "/works", "")) == {"T0000000021", "a"}


def test_a_tracks_free_fields_are_searched_and_exported(client, cover):
    data = {"fields": '{"Label": "Øwn", "title": "x"}', "iswc": ISWC}
    assert post_file(client, "/tracks", cover, data=data, headers=ADMIN).status_code == 201
    assert list(edit(client, 7, fields={"Side": "B"})["fields"]) == ["Label", "title", "Side"]
    (row,) = table(client.get("/tracks.csv?q=own"))
    names = ["track_id", "title", "iswc", "Label", "Side", "fields.title"]
    assert [row[name] for name in names] == ["7", "cover", ISWC, "Øwn", "B", "x"]
    assert edit(client, 7, fields=None)["fields"] == {}
    assert (
        post_file(client, "/tracks", cover, data={"fields": "{"}, headers=ADMIN).status_code == 422
    )


def test_groups_say_their_age_and_show_paths_to_an_admin_only(grouped, tmp_path):
    page, for_admin = grouped.get("/groups").json(), grouped.get("/groups/8", headers=ADMIN).json()
    assert datetime.now(UTC) - datetime.fromisoformat(page["made_at"]) < timedelta(minutes=5)
    assert for_admin["members"][1]["paths"] == [str(tmp_path / "quieter.wav")]
    for route in ("/groups", "/groups/8", "/groups.csv"):
        assert str(tmp_path) not in grouped.get(route).text
    assert table(grouped.get("/groups.csv", headers=ADMIN))[0]["path"].endswith("tune 1.wav")
    assert groups(grouped, "duplicates") == [[5, 8]]

    edit(grouped, 1, title="no change of sound")
    assert not grouped.get("/groups").json()["is_stale"]
    grouped.delete("/tracks/5", headers=ADMIN)
    assert (grouped.get("/groups").json()["is_stale"], groups(grouped)) == (True, [[3, 7]])


def test_accepting_a_group_gives_its_tracks_one_work(grouped):
    edit(grouped, 7, title="tune 3")
    new = post(grouped, "/groups/7/accept")["work_id"]
    assert grouped.get(f"/works/{new}").json()["title"] == "tune 3"
    assert groups(grouped, "open") == [[5, 8]]

    edit(grouped, 5, work_id="a")
    edit(grouped, 8, work_id="b")
    assert "'a', 'b'" in post(grouped, "/groups/5/accept", 409)["detail"]
    post(grouped, "/groups/5/accept", work_id="b")
    assert [work_ids(grouped)[track] for track in (3, 7, 5, 8)] == [new, new, "b", "b"]


def test_splits_and_mergers_assign_works_and_outlast_a_new_grouping(grouped, catalogue):
    post(grouped, "/groups/3/accept", work_id="a")
    edit(grouped, 1, work_id="b", iswc=ISWC)
    post(grouped, "/groups/3/merge", group=1)
    post(grouped, "/groups/3/split", 409, track_ids=[2])
    post(grouped, "/groups/3/split", 422, track_ids=[1, 3, 7])
    stay, left = post(grouped, "/groups/1/split", track_ids=[7])["items"]
    assert (stay["group"], stay["work_id"], left["group"]) == (1, "a", 7)
    assert left["work_id"] not in (None, "a")
    assert grouped.get("/works/a").json()["iswc"] == ISWC
    post(grouped, "/groups/5/split", track_ids=[8], work_id="c")
    assert grouped.get("/groups/8").json()["members"][0]["duplicate_of"] is None

    assert (groups(grouped), grouped.get("/groups").json()["is_stale"]) == ([[1, 3]], False)
    find_groups(catalogue)
    assert groups(grouped) == [[1, 3]]
    post(grouped, "/groups/8/merge", group=5, work_id="c")
    find_groups(catalogue)
    assert groups(grouped) == [[1, 3], [5, 8]]


def test_every_change_needs_the_admin_token(client):
    posts = ["/works", "/works/a/merge", *(f"/groups/1/{v}" for v in ("accept", "merge", "split"))]
    calls = [("PATCH", "/works/a"), ("DELETE", "/works/a"), *(("POST", route) for route in posts)]
    assert {client.request(*call, json={}).status_code for call in calls} == {401}
