"""Who may call what."""

import os
import secrets
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from filelock import FileLock

from indexer.settings import Settings


@dataclass(frozen=True, repr=False)
class Access:
    admin_token: str
    api_key: str | None
    reading_is_open: bool

    @classmethod
    def configure(cls, settings: Settings, host: str) -> "Access":
        """Reading needs no key only on loopback, and only while no API key is set."""
        token, key = settings.admin_token, settings.api_key
        return cls(
            admin_token=token.get_secret_value().strip() if token else _stored_token(settings),
            api_key=key.get_secret_value().strip() if key else None,
            reading_is_open=key is None and is_loopback(host),
        )


def token_path(settings: Settings) -> Path:
    return settings.data_dir / "admin-token"


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def _stored_token(settings: Settings) -> str:
    path = token_path(settings)
    with (
        FileLock(path.with_suffix(".lock")),
        open(path, "a+", opener=lambda name, flags: os.open(name, flags, 0o600)) as file,
    ):
        file.seek(0)
        if not (token := file.read().strip()):
            token = secrets.token_urlsafe(32)
            file.write(token + "\n")
    return token


Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


async def require_admin(request: Request, bearer: Bearer) -> None:
    if not _holds(bearer, request.app.state.access.admin_token):
        raise _unauthorised("the admin token")


async def require_reader(request: Request, bearer: Bearer) -> None:
    access: Access = request.app.state.access
    if _holds(bearer, access.admin_token) or _holds(bearer, access.api_key):
        return
    if not access.reading_is_open:
        raise _unauthorised("the API key or the admin token")
    # Otherwise any web page that the user opens could reach the service through their browser.
    if not all(map(is_loopback, _named_hosts(request))):
        raise HTTPException(403, "without a key, only requests from and to localhost are answered")


def _named_hosts(request: Request) -> list[str | None]:
    urls = [f"//{request.headers.get('host', '')}", *request.headers.getlist("origin")]
    try:
        return [urlsplit(url).hostname for url in urls]
    except ValueError:
        return [None]


def _holds(bearer: HTTPAuthorizationCredentials | None, secret: str | None) -> bool:
    if not (bearer and secret):
        return False
    return secrets.compare_digest(bearer.credentials.encode("latin-1"), secret.encode())


def _unauthorised(needed: str) -> HTTPException:
    detail = f"send {needed} as 'Authorization: Bearer ...'"
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
