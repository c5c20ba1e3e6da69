"""`samesong serve` and `samesong worker`."""

import logging
import signal
from typing import Annotated

import typer

from app.cli.options import Port

log = logging.getLogger(__name__)


def serve(
    host: Annotated[
        str, typer.Option(help="On any but a loopback address, reading needs a key.")
    ] = "127.0.0.1",
    port: Port = 8000,
    jobs: Annotated[bool, typer.Option(help="Run jobs too, in a process of their own.")] = True,
) -> None:
    """Serve the web page and the HTTP API."""
    from app.http.access import token_path
    from app.http.server import address, listen, run_server
    from app.logs import log_as_json
    from indexer.catalogue import Catalogue
    from indexer.storage.settings import read_settings

    settings, listener = read_settings(), listen(host, port)
    catalogue = Catalogue(settings)
    log_as_json()
    log.info("the page is at %s", address(listener))
    if settings.admin_token is None:
        log.info("the admin token is in %s", token_path(settings))
    run_server(catalogue, listener, jobs)


def worker() -> None:
    """Run jobs for servers that were started with --no-jobs."""
    from app.logs import log_as_json
    from indexer.jobs.worker import work
    from indexer.storage.settings import read_settings

    # DBOS's threads would keep an interrupted process alive. The job resumes at the next start.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    log_as_json()
    work(read_settings())
