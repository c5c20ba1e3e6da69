"""The web page, the API's viewer, and what they need to know of the server."""

from functools import cache
from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse

from indexer.errors import NotFoundError

FOLDER = Path(__file__).parents[2] / "page"
VIEWER = Path(str(files("fastapi_offline"))) / "static"  # Swagger UI
TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src 'self' blob:; img-src 'self' data:;"
    " object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-cache",
}

router = APIRouter(include_in_schema=False)


@router.get("/")
def page() -> FileResponse:
    return page_file("index.html")


@router.get("/page/{name:path}")
def page_file(name: str) -> FileResponse:
    return _served(FOLDER, name)


@router.get("/docs")
def viewer() -> FileResponse:
    return page_file("docs/index.html")


@router.get("/docs/{name}")
def viewer_file(name: str) -> FileResponse:
    return _served(VIEWER, name)


@router.get("/examples")
def examples(request: Request) -> list[str]:
    return list(request.app.state.examples)


@router.get("/examples/{name}")
def example(request: Request, name: str) -> FileResponse:
    if name not in request.app.state.examples:
        raise NotFoundError("there is no such example")
    return FileResponse(request.app.state.examples[name])


def _served(folder: Path, name: str) -> FileResponse:
    if name not in _names(folder):
        raise NotFoundError("the page has no such file")
    return FileResponse(folder / name, media_type=TYPES[Path(name).suffix], headers=HEADERS)


@cache
def _names(folder: Path) -> set[str]:
    return {p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.suffix in TYPES}
