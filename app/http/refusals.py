"""The one place where an error becomes an HTTP answer."""

import errno
import logging

from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from indexer.errors import BusyError, ConflictError, GoneError, NotFoundError, StorageError
from indexer.storage.metadata import clean_text
from model.errors import AudioTooLongError, SamesongError
from model.runtime.progress import Progress

CLIENT_GONE = 499  # nginx's code. No one receives it, but the log and the metrics show it.
RETRY = {"Retry-After": "5"}

log = logging.getLogger(__name__)


class TooLargeError(SamesongError):
    pass


class UnauthorisedError(SamesongError):
    pass


class ForeignError(SamesongError):
    """A request that another site may have made through the user's browser."""


class StartingError(SamesongError):
    def __init__(self, progress: Progress) -> None:
        stage, done, total = progress.stage, progress.done, progress.total
        super().__init__(f"the server is starting: {stage}, {done} of {total} tracks")
        self.progress = {"stage": stage, "done": done, "total": total}


STATUS_OF: dict[type, int] = {
    UnauthorisedError: 401,
    ForeignError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    GoneError: 410,
    AudioTooLongError: 413,
    TooLargeError: 413,
    BusyError: 503,
}
HEADERS_OF = {
    401: {"WWW-Authenticate": "Bearer"},
    410: {"Cache-Control": "no-store"},  # a file may come back, and browsers keep a 410 for good
    503: RETRY,
}


def refusal(error: Exception) -> JSONResponse:
    """The text of an error that was not written for users may hold paths, and stays in the log."""
    if isinstance(error, HTTPException) and isinstance(error.__cause__, OSError | ClientDisconnect):
        error = error.__cause__  # FastAPI takes any upload that fails for a bad one
    if isinstance(error, ClientDisconnect):
        return _answer(CLIENT_GONE, "the client has gone")
    if isinstance(error, StartingError):
        return JSONResponse({"detail": str(error), "progress": error.progress}, 503, RETRY)
    if isinstance(error, HTTPException):
        return JSONResponse({"detail": clean_text(error.detail)}, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        causes = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        return _answer(422, "; ".join(causes))
    if isinstance(error, StorageError | OperationalError | OSError):
        log.error("%s", error)
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            return _answer(503, "the server's disk is full")
        return _answer(
            503, "the database or the disk cannot be used; the server's log has the cause"
        )
    if isinstance(error, SamesongError):
        return _answer(STATUS_OF.get(type(error), 422), str(error))
    log.error("a request failed", exc_info=error)
    return _answer(500, "an unforeseen error; the server's log has it under this X-Request-ID")


def _answer(status: int, detail: str) -> JSONResponse:
    return JSONResponse({"detail": clean_text(detail)}, status, HEADERS_OF.get(status))
