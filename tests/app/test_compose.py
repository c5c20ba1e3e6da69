"""docker-compose.yml, without a Docker engine: its commands run as plain processes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
import yaml

from tests.support.service import (
    ADMIN,
    finished,
    free_port,
    post_file,
    run,
    samesong,
    started,
    wait_for,
)

FILE = Path(__file__).parents[2] / "docker-compose.yml"
NEEDED = {"POSTGRES_PASSWORD": "p@ss/word", "SAMESONG_ADMIN_TOKEN": "a", "MUSIC_DIR": "/music"}


def test_compose_accepts_the_file_only_with_its_secrets():
    if not (compose := shutil.which("docker-compose")):
        pytest.skip("docker-compose is not on PATH")
    command = compose, "--env-file", os.devnull, "--file", FILE, "--profile", "gpu", "config"
    services = yaml.safe_load(run(*command, env=NEEDED).stdout)["services"]
    assert set(services) == {"postgres", "migrate", "api", "worker", "worker-gpu"}
    assert services["worker-gpu"]["build"]["target"] == "cuda"
    for name in NEEDED:
        assert name in run(*command, env=NEEDED | {name: ""}, status=1).stderr


def test_the_services_commands_and_health_checks_work_together(settings, cover):
    port = str(free_port())
    text = FILE.read_text().replace("8000", port).replace("0.0.0.0", "127.0.0.1").replace("$$", "$")
    services = yaml.safe_load(text)["services"]
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.defpath}",
        "no_proxy": "*",
    }

    def is_healthy(name):
        kind, *command = services[name]["healthcheck"]["test"]
        return not subprocess.run(
            command, shell=kind == "CMD-SHELL", env=environment, capture_output=True
        ).returncode

    samesong(*services["migrate"]["command"])
    assert [is_healthy("api"), is_healthy("worker")] == [False, False]
    with (
        started(*services["api"]["command"]),
        started(*services["worker"]["command"]),
        httpx2.Client(
            base_url=f"http://127.0.0.1:{port}", headers=ADMIN, timeout=60, trust_env=False
        ) as client,
    ):
        wait_for(lambda: is_healthy("api") and is_healthy("worker"), 0.5)
        post_file(client, "/tracks", cover)
        job = finished(client, post_file(client, "/scans", cover).json())
    assert [match["track_id"] for match in job["result"]["matches"]] == [1]
