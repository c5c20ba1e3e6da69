"""Responses that are saved as files, or played."""

import re
from collections.abc import Callable, Iterator

from fastapi import HTTPException, Response
from fastapi.responses import StreamingResponse


class Csv(Response):
    media_type = "text/csv"

    def render(self, content: str) -> bytes:
        return content.encode("utf-8-sig")  # without the mark, Excel garbles accents


class Xlsx(Response):
    media_type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


class Mp3(Response):
    media_type = "audio/mpeg"


def ranged(
    wanted: str, size: int, read: Callable[[int, int], Iterator[bytes]], kind: type[Response]
) -> Response:
    """The bytes that a `Range` header asks for. One that is not a single range gets them all."""
    start, end, headers = 0, size, {"Accept-Ranges": "bytes", "Cache-Control": "private"}
    if asked := re.fullmatch(r"bytes=(?:(\d{1,18})-(\d{0,18})|-(\d{1,18}))", wanted, re.ASCII):
        first, last, tail = asked.groups()
        start = int(first) if first else max(size - int(tail), 0)
        end = min(int(last) + 1, size) if last else size
        if start >= end:
            raise HTTPException(
                416, "the range holds no bytes", {"Content-Range": f"bytes */{size}"}
            )
        headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
    headers["Content-Length"] = str(end - start)
    return StreamingResponse(read(start, end), 206 if asked else 200, headers, kind.media_type)
