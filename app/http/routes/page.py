"""The web page, its files, and what it needs to know of the server."""

from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse

from indexer.errors import NotFoundError

FOLDER = Path(__file__).parents[2] / "page"
TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src 'self' blob:; object-src 'none';"
    " base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-cache",
}

router = APIRouter(include_in_schema=False)


@router.get("/")
def page() -> FileResponse:
    return page_file("index.html")


@router.get("/page/{name}")
def page_file(name: str) -> FileResponse:
    if name not in {path.name for path in FOLDER.iterdir()}:
        raise NotFoundError("the page has no such file")
    return FileResponse(FOLDER / name, media_type=TYPES[Path(name).suffix], headers=HEADERS)


@router.get("/examples")
def examples(request: Request) -> list[str]:
    return list(request.app.state.examples)


@router.get("/examples/{name}")
def example(request: Request, name: str) -> FileResponse:
    if name not in request.app.state.examples:
        raise NotFoundError("there is no such example")
    return FileResponse(request.app.state.examples[name])
