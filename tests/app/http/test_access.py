import json
import re
import stat

import pytest

from app.http.access import token_path
from indexer.search import queries as search
from tests.support.service import ADMIN, ADMIN_TOKEN, client_with, post_file, server

SEARCHES = ("/identify", "/compare", "/playable", "/scans")  # a reader's scan is not kept


@pytest.mark.parametrize("token", [None, "wrong", "reader"])
def test_every_change_and_every_admin_route_needs_the_admin_token(catalogue, token):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    with client_with(catalogue, api_key="reader") as client:
        guarded = [
            (method, re.sub("{.*?}", "1", path))
            for path, methods in client.get("/openapi.json", headers=ADMIN).json()["paths"].items()
            for method in methods
            if path.startswith("/admin") or (method != "get" and path not in SEARCHES)
        ]
        statuses = [client.request(*route, headers=headers).status_code for route in guarded]
    assert len(guarded) >= 25
    assert statuses == [401] * len(guarded)


@pytest.mark.parametrize(("host", "key"), [("0.0.0.0", None), ("127.0.0.1", "reader")])
def test_reading_needs_a_key_off_loopback_or_once_one_is_set(empty, host, key):
    with client_with(empty, host, api_key=key) as client:
        for path in ("/health", "/", "/page/main.js", "/docs"):
            assert client.get(path).status_code == 200
        for path in (
            "/tracks",
            "/tracks/1/audio",
            "/metrics",
            "/openapi.json",
            "/examples",
        ):
            assert client.get(path).status_code == 401
        assert client.get("/tracks", headers=ADMIN).status_code == 200
        reader = client.get("/tracks", headers={"Authorization": "Bearer reader"})
        assert reader.status_code == (200 if key else 401)


def test_other_sites_cannot_use_a_browser_to_read(client):
    for headers in (
        {"Host": "evil.example"},
        {"Origin": "https://evil.example"},
        {"Origin": "null"},
    ):
        for path in ("/tracks", "/health", "/"):
            assert client.get(path, headers=headers).status_code == 403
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


@pytest.mark.parametrize("name", ["..%2Fapi.py", "%2e%2e", "..%5Capi.py", "none.js"])
def test_only_the_pages_own_files_are_served(client, name):
    assert client.get(f"/page/{name}").status_code == 404


@pytest.mark.parametrize(("error", "status"), [(RuntimeError, 500), (OSError, 503)])
def test_no_path_or_traceback_reaches_a_client(client, monkeypatch, caplog, error, status):
    def fail(*_):
        raise error("/srv/private/place")

    monkeypatch.setattr(search, "versions", fail)
    response = client.get("/tracks/1/versions")
    assert (response.status_code, list(response.json())) == (status, ["detail"])
    assert "private" not in response.text
    assert "/srv/private/place" in caplog.text


def test_the_log_is_json_with_request_ids_and_no_token(catalogue, cover, tmp_path):
    with (tmp_path / "log").open("w") as log, server(stderr=log) as client:
        post_file(client, "/identify", cover, headers=ADMIN | {"X-Request-ID": "mine"})
        for name, status in (("q", 200), ("key", 422)):
            assert client.get(f"/tracks?{name}={ADMIN_TOKEN}").status_code == status
        refused = client.get("/admin/jobs", headers={"X-Request-ID": 'not "fit"'})
        client.server_process.terminate()
        client.server_process.wait()
    text = (tmp_path / "log").read_text()
    lines = {line.get("request_id"): line for line in map(json.loads, text.splitlines())}
    assert (lines["mine"]["path"], lines["mine"]["status"]) == ("/identify", 200)
    assert lines[refused.headers["X-Request-ID"]]["status"] == 401
    assert ADMIN_TOKEN not in text
