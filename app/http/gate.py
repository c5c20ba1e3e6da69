"""What every request passes, before any of its body is read."""

import logging
import re
import time
import uuid
from urllib.parse import urlsplit, urlunsplit

import anyio
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from structlog.contextvars import bound_contextvars

from app.http.access import Access
from app.http.metrics import Metrics
from app.http.refusals import TooLargeError, refusal
from indexer.storage.settings import Settings

REQUEST_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",  # no other site's page may play the catalogue
    "Referrer-Policy": "no-referrer",
}

log = logging.getLogger(__name__)


class Gate:
    """Gives each request an id and a line in the log, and turns away those that it can at once."""

    def __init__(self, app: ASGIApp, access: Access, metrics: Metrics, settings: Settings) -> None:
        self.app, self.access, self.metrics = app, access, metrics
        self.max_upload_mb = settings.max_upload_mb
        self.max_pause_seconds = settings.max_upload_pause_seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        given = Headers(scope=scope).get("x-request-id", "")
        request_id = given if REQUEST_ID.fullmatch(given) else uuid.uuid4().hex
        started, status = time.perf_counter(), 0

        async def stamp(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS | {"X-Request-ID": request_id})
                if "location" in headers:
                    headers["location"] = _relative(headers["location"], scope)
            await send(message)

        with bound_contextvars(request_id=request_id):
            try:
                self._admit(scope)
                await self.app(scope, _impatient(receive, self.max_pause_seconds), stamp)
            except Exception as error:
                if status:
                    raise
                await refusal(error)(scope, receive, stamp)
            finally:
                self._record(scope, status, time.perf_counter() - started)
        return None

    def _admit(self, scope: Scope) -> None:
        headers = Headers(scope=scope)
        self.access.check_reader(scope["path"], headers)
        if int(headers.get("content-length", 0)) > self.max_upload_mb * 2**20:
            raise TooLargeError(f"the request is larger than the limit of {self.max_upload_mb} MB")

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        """Neither the query string nor any header is logged: they may hold secrets."""
        route = getattr(scope.get("route"), "name", "other")
        self.metrics.requests.labels(route, status).observe(seconds)
        facts = {"method": scope["method"], "path": scope["path"], "status": status}
        log.info("request", extra=facts | {"seconds": round(seconds, 4)})


def _impatient(receive: Receive, seconds: float) -> Receive:
    """Gives up on a body that has stopped coming, however slowly it may come."""
    is_complete = False

    async def received() -> Message:
        nonlocal is_complete
        with anyio.move_on_after(None if is_complete else seconds):
            message = await receive()
            is_complete = not message.get("more_body")
            return message
        cause = f"the upload stood still for {seconds:g} seconds"
        raise HTTPException(408, cause, {"Connection": "close"})

    return received


def _relative(location: str, scope: Scope) -> str:
    """One of our own addresses, in a form that holds under any prefix and scheme of a proxy."""
    target = urlsplit(location)
    if not target.path.startswith("/"):
        return location
    to_root = "../" * (scope["raw_path"].count(b"/") - 1) or "./"
    return urlunsplit(("", "", to_root + target.path[1:], target.query, target.fragment))
