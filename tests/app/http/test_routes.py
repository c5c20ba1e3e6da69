from itertools import product

import pytest

from tests.support.models import random_vinet
from tests.support.music import COVER, COVERED
from tests.support.service import ADMIN, client_with, post_file


def test_identify(client, cover):
    answer = post_file(client, "/identify?limit=2", cover).json()

    best, second = answer["candidates"]
    assert answer["matched"]
    assert answer["model"] == client.get("/health").json()["model"]
    expected = {
        "id": COVERED,
        "title": f"tune {COVERED}",
        "filename": f"tune {COVERED}.wav",
        "duration_seconds": pytest.approx(answer["query"]["duration_seconds"] * 0.85, abs=0.02),
    } | dict.fromkeys(["external_id", "artist", "album", "year", "isrc", "work_id", "iswc"])
    assert {name: best["track"][name] for name in expected} == expected
    assert (best["is_match"], best["relation"]) == (True, "version")
    assert (second["is_match"], second["relation"]) == (False, None)
    assert best["confidence"] > 0.95 > 0.5 > second["confidence"]
    assert best["alignment"]["key_shift_semitones"] == COVER.key_shift_semitones
    assert best["alignment"]["tempo_ratio"] == pytest.approx(COVER.tempo_ratio, abs=0.02)


def test_compare(client, cover, music):
    files = {"a": (music / f"tune {COVERED}.wav").read_bytes(), "b": cover.read_bytes()}
    answer = client.post("/compare", files=files).json()
    assert (answer["is_match"], answer["alignment"]["key_shift_semitones"]) == (True, 2)


def test_the_life_of_an_uploaded_track(client, cover):
    fields = {"artist": "Zoë <script>", "year": "1987", "external_id": "007", "album": ""}
    added = post_file(client, "/tracks", cover, data=fields, headers=ADMIN)
    again = post_file(client, "/tracks", cover, headers=ADMIN)
    assert (added.status_code, again.status_code, again.json()["id"]) == (201, 200, 7)
    assert client.get("/tracks/7/versions").json()["candidates"][0]["track"]["id"] == COVERED

    client.patch("/tracks/7", json={"work_id": "W\0 1", "year": None}, headers=ADMIN)
    track = client.get("/tracks/7").json()
    values = [track[name] for name in ("title", "artist", "year", "external_id", "work_id")]
    assert values == ["cover", "Zoë <script>", None, "007", "W 1"]

    assert client.delete("/tracks/7", headers=ADMIN).status_code == 204
    assert client.get("/tracks/7").status_code == 404
    assert not client.get(f"/tracks/{COVERED}/versions").json()["matched"]
    assert client.get("/health").json()["tracks"] == 6


def test_listing_and_text_search(client):
    def found(**parameters):
        page = client.get("/tracks", params=parameters).json()
        return [track["id"] for track in page["items"]], page["total"]

    client.patch("/tracks/4", json={"artist": "Björk", "title": "100% Été"}, headers=ADMIN)
    for words, limit, offset in product(["", "tune"], [1, 2, 6, 9], range(8)):
        expected = [1, 2, 3, 4, 5, 6][offset:][:limit]
        assert found(q=words, limit=limit, offset=offset) == (expected, 6)
    assert found(q="ete BJORK") == found(q="%") == ([4], 1)
    assert found(q="_") == found(q="' OR 1=1 --") == ([], 0)


def test_bad_requests_name_their_cause(client):
    responses = [
        (client.post("/identify", files={"file": ("a.mp3", b"")}), 422, "a.mp3: the file is empty"),
        (client.post("/identify", files={"file": b"text" * 99}), 422, "not an audio or video"),
        (client.post("/identify"), 422, "file: Field required"),
        (client.get("/tracks/1/versions?limit=0"), 422, "limit"),
        (client.get(f"/tracks/{10**30}/versions"), 404, "no track"),
        (client.patch("/tracks/1", json={"titel": "x"}, headers=ADMIN), 422, "titel"),
        (client.post("/admin/retrain", headers=ADMIN), 422, "at least 10 works"),
        (client.post("/admin/retrain", json={"epochs": 0}, headers=ADMIN), 422, "epochs"),
        (client.post("/admin/retrain", json={"dataset": "a"}, headers=ADMIN), 422, "DATASETS_DIR"),
        (client.post("/admin/models/none/activate", headers=ADMIN), 404, "no model 'none'"),
        (client.get("/admin/jobs/none", headers=ADMIN), 404, "no job 'none'"),
    ]
    for response, status, cause in responses:
        assert response.status_code == status
        assert cause in response.json()["detail"]


@pytest.mark.parametrize("name", ["../secret", "/", "inside/../../secret", "a\0b"])
def test_a_dataset_name_cannot_leave_its_folder(empty, tmp_path, name):
    (tmp_path / "secret").mkdir()
    (tmp_path / "sets" / "inside").mkdir(parents=True)
    with client_with(empty, datasets_dir=tmp_path / "sets") as client:
        assert (
            client.post("/admin/retrain", json={"dataset": name}, headers=ADMIN).status_code == 404
        )


def test_switching_and_rolling_back_are_one_call_each(client, catalogue, cover):
    bundled = client.get("/health").json()["model"]
    catalogue.models.add("vinet", random_vinet())
    for name in ("vinet", bundled):
        assert client.post(f"/admin/models/{name}/activate", headers=ADMIN).status_code == 200
        models = client.get("/admin/models", headers=ADMIN).json()["items"]
        assert [model["name"] for model in models if model["active"]] == [name]
        answer = post_file(client, "/identify", cover).json()
        assert (answer["model"], answer["candidates"][0]["track"]["id"]) == (name, COVERED)


def test_the_path_comes_only_when_it_is_asked_for(client, cover):
    plain, full = (
        post_file(client, f"/identify?limit=1&path={flag}", cover).json()["candidates"][0][
            "alignment"
        ]
        for flag in ("false", "true")
    )
    path = full.pop("path")
    assert full == plain
    assert path[0] == [plain["query_start_seconds"], plain["track_start_seconds"]]
    errors = [abs(track - query * COVER.tempo_ratio) for query, track in path]
    assert len(path) > 20
    assert max(errors) < 2


def test_every_field_is_described_with_an_example(client):
    for name, schema in client.get("/openapi.json").json()["components"]["schemas"].items():
        for field, about in schema["properties"].items():
            assert about.get("description"), (name, field)
            is_simple = "$ref" not in str(about) and "contentMediaType" not in about
            assert not is_simple or "examples" in about or "examples" in schema, (name, field)


def test_metrics_count_stages_and_tracks(client, cover):
    post_file(client, "/identify", cover)
    lines = client.get("/metrics").text.splitlines()
    for stage in ("wait", "decode", "embed", "shortlist", "align"):
        assert f'samesong_stage_seconds_count{{stage="{stage}"}} 1.0' in lines
    assert {
        "samesong_tracks 6.0",
        "samesong_requests_waiting 0.0",
        "samesong_jobs_waiting 0.0",
    } < set(lines)


def test_searches_filter_their_candidates_and_count_all_matches(client, cover):
    def ids(answer):
        return {candidate["track"]["id"] for candidate in answer.json()["candidates"]}

    post_file(client, "/tracks", cover, headers=ADMIN)
    one = post_file(client, "/identify?limit=1", cover).json()
    assert (len(one["candidates"]), one["match_count"], one["query"]["track_id"]) == (1, 2, 7)
    for choice in ("matches_only=true", "min_confidence=0.8"):
        assert ids(post_file(client, f"/identify?{choice}", cover)) == {COVERED, 7}
        assert ids(client.get(f"/tracks/7/versions?{choice}")) == {COVERED}
    for wrong in ("80", "nan", "-1"):
        assert client.get(f"/tracks/7/versions?min_confidence={wrong}").status_code == 422
