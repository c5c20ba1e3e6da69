"""Responses that are saved as files."""

from fastapi import Response


class Csv(Response):
    media_type = "text/csv"

    def render(self, content: str) -> bytes:
        return content.encode("utf-8-sig")  # without the mark, Excel garbles accents
