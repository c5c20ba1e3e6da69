"""What every request passes, before any of its body is read."""

import logging
import re
import time
import uuid

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from structlog.contextvars import bound_contextvars

from app.http.access import Access
from app.http.metrics import Metrics
from app.http.refusals import TooLargeError, refusal

REQUEST_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",  # no other site's page may play the catalogue
    "Referrer-Policy": "no-referrer",
}

log = logging.getLogger(__name__)


class Gate:
    """Gives each request an id and a line in the log, and turns away those that it can at once."""

    def __init__(self, app: ASGIApp, access: Access, metrics: Metrics, max_upload_mb: int) -> None:
        self.app, self.access, self.metrics, self.max_upload_mb = (
            app,
            access,
            metrics,
            max_upload_mb,
        )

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
                MutableHeaders(scope=message).update(HEADERS | {"X-Request-ID": request_id})
            await send(message)

        with bound_contextvars(request_id=request_id):
            try:
                self._admit(scope)
                await self.app(scope, receive, stamp)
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
