"""`samesong serve` and `samesong worker`."""

import signal
from contextlib import nullcontext
from typing import Annotated

import typer

from indexer.terminal import tell


def serve(
    host: Annotated[
        str, typer.Option(help="On any but a loopback address, reading needs a key.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    jobs: Annotated[bool, typer.Option(help="Run jobs too, in a process of their own.")] = True,
) -> None:
    """Serve the HTTP API."""
    import uvicorn

    from app.access import token_path
    from app.api import create_api
    from app.supervisor import supervised_worker
    from indexer.catalogue import Catalogue
    from indexer.settings import read_settings
    from model.device import use_threads

    settings = read_settings()
    use_threads(1)  # requests run side by side, a core each
    api = create_api(Catalogue(settings), host)
    if settings.admin_token is None:
        tell(f"the admin token is in {token_path(settings)}")
    with supervised_worker(settings) if jobs else nullcontext():
        uvicorn.run(api, host=host, port=port)


def worker() -> None:
    """Run jobs for servers that were started with --no-jobs."""
    from indexer.settings import read_settings
    from indexer.worker import work

    # DBOS's threads would keep an interrupted process alive. The job resumes at the next start.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    work(read_settings())
