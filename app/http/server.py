"""Run the API until it is told to stop."""

import signal
import socket
import sys
from contextlib import closing, nullcontext
from pathlib import Path

import uvicorn

from app.http.api import create_api
from app.http.supervisor import supervised_worker
from indexer.catalogue import Catalogue
from model.errors import SamesongError
from model.runtime.device import use_threads

SHUTDOWN_SECONDS = 60  # for the requests in flight


def listen(host: str, port: int) -> socket.socket:
    """Bound, but refusing connections until the server is ready."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # Unless TCP is named, asyncio leaves Nagle's algorithm on, and every answer takes 40 ms more.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    # On Windows, reusing an address means sharing it with a server that is still running.
    option = getattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_REUSEADDR)
    listener.setsockopt(socket.SOL_SOCKET, option, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        raise SamesongError(f"cannot listen on {host} port {port}: {error.strerror}") from error
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def run_server(
    catalogue: Catalogue,
    listener: socket.socket,
    jobs: bool,
    examples: dict[str, Path] | None = None,
) -> None:
    use_threads(1)  # requests run side by side, a core each
    api = create_api(catalogue, listener.getsockname()[0], examples)
    config = uvicorn.Config(
        api, log_config=None, access_log=False, timeout_graceful_shutdown=SHUTDOWN_SECONDS
    )
    # uvicorn sends itself the signal again when it has finished, and would skip our clean-up.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))
    server = uvicorn.Server(config)
    worker = supervised_worker(catalogue.settings, lambda: server.started)
    with closing(catalogue), worker if jobs else nullcontext():
        server.run([listener])
    if not server.started:
        raise SamesongError("the server could not start; its log above has the cause")
