import re
from urllib.parse import urljoin

from tests.support.service import ADMIN


def operations(client):
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        for method, operation in methods.items():
            yield method, re.sub(r"\{\w+\}", "1", path), operation


def test_every_route_refuses_an_unknown_parameter(client):
    for method, path, _ in operations(client):
        response = client.request(method, f"{path}?limt=3", headers=ADMIN)
        assert response.status_code == 422, path
        assert response.json()["detail"].startswith("query.limt: unknown"), path
    assert client.get("/tracks").json()["total"] == 6
    assert "takes q, limit, offset" in client.get("/tracks?limt=3").json()["detail"]
    assert client.get("/?utm_source=letter").is_success


def test_a_parameter_given_twice_is_refused(client):
    response = client.get("/tracks?limit=1&limit=2")
    assert response.status_code == 422
    assert response.json()["detail"].startswith("query.limit: given 2 times")


def test_every_route_that_takes_a_file_refuses_another(client):
    routes = [
        (method, path)
        for method, path, operation in operations(client)
        if "multipart/form-data" in operation.get("requestBody", {}).get("content", {})
    ]
    assert {"/identify", "/compare", "/tracks", "/scans", "/playable"} <= {p for _, p in routes}
    for method, path in routes:
        field = "a" if path == "/compare" else "file"
        for second, cause in ((field, "given 2 times"), ("other", "unknown")):
            files = [(field, b"one"), (second, b"two")]
            response = client.request(method, path, files=files, headers=ADMIN)
            assert response.status_code == 422, path
            assert response.json()["detail"].startswith(f"body.{second}: {cause}"), path


def test_a_query_parameter_in_the_form_is_refused(client):
    response = client.post("/identify", files={"file": b"one"}, data={"limit": "3"})
    assert response.json()["detail"].startswith("body.limit: unknown")


def test_operations_have_names_of_their_own(client):
    names = [operation["operationId"] for *_, operation in operations(client)]
    assert len(set(names)) == len(names)
    assert {"identify", "list_tracks", "start_scan"} <= set(names)


def test_addresses_hold_under_the_prefix_of_a_proxy(client):
    outside = "https://example.org/songs"
    for path in ("/tracks", "/tracks/1/versions"):
        moved = client.get(f"{path}/?limit=2", follow_redirects=False)
        assert urljoin(f"{outside}{path}/", moved.headers["location"]) == f"{outside}{path}?limit=2"
    (server,) = client.get("/openapi.json").json()["servers"]
    assert urljoin(f"{outside}/openapi.json", server["url"]) == f"{outside}/"
    for page in ("/", "/docs"):
        links = re.findall(r'(?:src|href)="([^"]*)"', client.get(page).text)
        assert links
        assert all(urljoin(outside + page, link).startswith(f"{outside}/") for link in links)
