import stat

import pytest
from fastapi.testclient import TestClient

from app.access import token_path
from app.api import create_api
from indexer.settings import Settings
from tests.support.models import random_vinet
from tests.support.music import COVER, COVERED
from tests.support.service import ADMIN, post_file


def client_with(catalogue, host="127.0.0.1", **settings):
    catalogue.settings = Settings(**settings)
    return TestClient(create_api(catalogue, host), "http://localhost")


def test_identify(client, cover):
    answer = post_file(client, "/identify?limit=2", cover).json()

    best, second = answer["candidates"]
    assert answer["matched"]
    assert answer["model"] == client.get("/health").json()["model"]
    assert best["track"] == {
        "id": COVERED,
        "title": f"tune {COVERED}",
        "filename": f"tune {COVERED}.wav",
        "duration_seconds": pytest.approx(answer["query"]["duration_seconds"] * 0.85, abs=0.02),
    } | dict.fromkeys(["external_id", "artist", "album", "year", "isrc", "work_id"])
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
    assert found(limit=2, offset=3) == ([4, 5], 6)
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


def test_limits(empty, cover):
    with client_with(empty, max_duration_seconds=10, max_upload_mb=3) as client:
        too_long = post_file(client, "/identify", cover)
        too_large = client.post("/identify", files={"file": bytes(4 * 2**20)})
    assert (too_long.status_code, too_large.status_code) == (413, 413)
    assert "limit of 10 seconds" in too_long.json()["detail"]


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


@pytest.mark.parametrize("token", [None, "wrong", "reader"])
def test_every_change_and_every_admin_route_needs_the_admin_token(catalogue, token):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    with client_with(catalogue, api_key="reader") as client:
        guarded = [
            (method, path.format(track_id=1, job_id="a", name="bundled"))
            for path, methods in client.get("/openapi.json").json()["paths"].items()
            for method in methods
            if path.startswith("/admin") or (method != "get" and path.startswith("/tracks"))
        ]
        statuses = [client.request(*route, headers=headers).status_code for route in guarded]
    assert statuses == [401] * 9


@pytest.mark.parametrize(("host", "key"), [("0.0.0.0", None), ("127.0.0.1", "reader")])
def test_reading_needs_a_key_off_loopback_or_once_one_is_set(empty, host, key):
    with client_with(empty, host, api_key=key) as client:
        assert client.get("/health").status_code == 200
        assert client.get("/tracks").status_code == 401
        assert client.get("/tracks", headers=ADMIN).status_code == 200
        reader = client.get("/tracks", headers={"Authorization": "Bearer reader"})
        assert reader.status_code == (200 if key else 401)


def test_other_sites_cannot_use_a_browser_to_read(client):
    for headers in (
        {"Host": "evil.example"},
        {"Origin": "https://evil.example"},
        {"Origin": "null"},
    ):
        assert client.get("/tracks", headers=headers).status_code == 403
    assert client.get("/tracks", headers={"Origin": "http://127.0.0.1:8000"}).status_code == 200


def test_without_a_token_a_private_one_is_made_and_kept(empty):
    client_with(empty, admin_token=None)
    path = token_path(empty.settings)
    token = path.read_text().strip()
    with client_with(empty, admin_token=None) as client:
        response = client.get("/admin/models", headers={"Authorization": f"Bearer {token}"})
    assert response.status_code == 200
    assert len(token) > 40
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
