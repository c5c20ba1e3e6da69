"""The installed command and a real server, as users run them."""

import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import uvicorn
from fastapi.testclient import TestClient

from app.http.api import create_api
from app.http.server import address, listen
from indexer.storage.settings import Settings

ADMIN_TOKEN = "token-for-tests"
ADMIN = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
SAMESONG = str(Path(sys.executable).with_name("samesong"))
PATIENCE_SECONDS = 300
FORM_HEAD = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'


def run(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def samesong(*arguments, **options):
    return run(SAMESONG, *arguments, **options)


def torchrun(*arguments):
    local = ["--nproc-per-node", 2, "--master-addr", "127.0.0.1", "--master-port", free_port()]
    return run(sys.executable, "-m", "torch.distributed.run", *local, *arguments)


def wait_for(condition, step_seconds=0.1):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(step_seconds)
    return value


@contextmanager
def started(*arguments, **options):
    command = [SAMESONG, *map(str, arguments)]
    with subprocess.Popen(command, **{"stdout": subprocess.DEVNULL} | options) as process:
        try:
            yield process
        finally:
            process.kill()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def server(*arguments, **options):
    port = free_port()
    with (
        started("serve", "--port", port, *arguments, **options) as process,
        httpx2.Client(
            base_url=f"http://127.0.0.1:{port}", timeout=PATIENCE_SECONDS, trust_env=False
        ) as client,
    ):

        def ready():
            assert process.poll() is None, "the server ended"
            with suppress(httpx2.ConnectError):
                return client.get("/health").is_success

        wait_for(ready)
        client.server_process = process
        yield client


@contextmanager
def server_here(catalogue, **settings):
    """A real server on a thread, which starts in a moment and whose code a test can patch."""
    catalogue.settings = Settings(**settings)
    api, listener = create_api(catalogue), listen("127.0.0.1", 0)
    running = uvicorn.Server(uvicorn.Config(api, log_config=None, timeout_graceful_shutdown=5))
    thread = threading.Thread(target=running.run, args=([listener],))
    options = {"base_url": address(listener), "timeout": PATIENCE_SECONDS, "trust_env": False}
    thread.start()
    try:
        wait_for(lambda: running.started or not thread.is_alive(), 0.01)
        with httpx2.Client(**options) as client:
            yield client
    finally:
        running.should_exit = True
        thread.join()


def client_with(catalogue, host="127.0.0.1", **settings):
    catalogue.settings = Settings(**settings)
    return TestClient(create_api(catalogue, host), "http://localhost")


def post_file(client, route, path, **options):
    return client.post(route, files={"file": (path.name, path.read_bytes())}, **options)


def begin_request(client, line="POST /identify", length=9999, body=FORM_HEAD):
    """An open connection, on which a form has been sent only as far as `body`."""
    connection = socket.create_connection(("127.0.0.1", client.base_url.port), timeout=60)
    head = f"{line} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n"
    connection.sendall(
        f"{head}Content-Type: multipart/form-data; boundary=b\r\n\r\n".encode() + body
    )
    return connection


def job_when(client, job, condition):
    def look():
        current = client.get(f"/admin/jobs/{job['id']}", headers=ADMIN).json()
        return (condition(current) or current["status"] not in ("queued", "running")) and current

    return wait_for(look)


def finished(client, job):
    return job_when(client, job, lambda _: False)
