"""What every command shares: messages, progress bars, and errors as one line."""

import atexit
import gc
import io
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import typer
from rich import progress as bars
from rich.console import Console

from model.errors import SamesongError
from model.runtime.processes import tune_process
from model.runtime.progress import Progress, Report

LOG_SECONDS = 30  # between lines of progress, where there is no terminal to draw on
LOADING_SECONDS = 4  # time enough to load the libraries


def make_cli(help_text: str | None = None) -> typer.Typer:
    return typer.Typer(
        help=help_text, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False
    )


def run(cli: typer.Typer, name: str) -> None:
    tune_process()
    _spare_the_collector()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        cli(prog_name=name)
    except SamesongError as error:
        fail(str(error))
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _spare_the_collector() -> None:
    """The libraries make a million objects that stay to the end.

    Searching them for garbage, while they load and again at exit, would take half of a short
    command's time.
    """

    def collect_what_is_new() -> None:
        gc.freeze()
        gc.enable()

    gc.disable()
    timer = threading.Timer(LOADING_SECONDS, collect_what_is_new)
    timer.daemon = True
    timer.start()
    atexit.register(gc.freeze)


def fail(message: str) -> None:
    tell(f"error: {message}")
    sys.exit(1)


def tell(message: str) -> None:
    """Print to standard error, with no control character of a file's name left in."""
    print("".join(c if c.isprintable() else "?" for c in message), file=sys.stderr, flush=True)


@contextmanager
def showing_progress() -> Iterator[Report]:
    console = Console(stderr=True)
    columns = (bars.TextColumn("{task.description}"), bars.BarColumn(), bars.MofNCompleteColumn())
    display = bars.Progress(
        *columns,
        bars.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # so that results print above the bar
        disable=not console.is_terminal,
    )
    stages: dict[str, bars.TaskID] = {}
    logged_at = time.monotonic()

    def report(progress: Progress) -> None:
        nonlocal logged_at
        if progress.stage not in stages:
            stages[progress.stage] = display.add_task(progress.stage)
        text = progress.stage
        if progress.epochs:
            last = progress.epochs[-1]
            text += f" (loss {last.loss:.3f}{'' if last.map is None else f', MAP {last.map:.3f}'})"
        display.update(
            stages[progress.stage], description=text, completed=progress.done, total=progress.total
        )
        if display.disable and time.monotonic() > logged_at + LOG_SECONDS:
            tell(f"{text}: {progress.done}/{progress.total}")
            logged_at = time.monotonic()

    with display:
        yield report
