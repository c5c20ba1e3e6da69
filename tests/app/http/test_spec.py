import sys
from pathlib import Path

from tests.support.service import ADMIN_TOKEN, run, server


def test_no_request_that_schemathesis_makes_gets_a_server_error(catalogue, tmp_path, monkeypatch):
    monkeypatch.setenv("SAMESONG_MAX_WAITING_JOBS", "100000")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with server("--no-jobs") as client:
        done = run(
            Path(sys.executable).with_name("schemathesis"),
            *("run", client.base_url.join("/openapi.json"), "--seed", 0, "--max-examples", 25),
            *("--phases", "examples,coverage,fuzzing", "--no-color"),
            *("--checks", "not_a_server_error,response_schema_conformance"),
            *("--header", f"Authorization: Bearer {ADMIN_TOKEN}"),
            cwd=tmp_path,
        )
    assert " passed" in done.stdout
