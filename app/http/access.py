"""Who may call what."""

import os
import re
import secrets
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from fastapi.security.utils import get_authorization_scheme_param
from filelock import FileLock
from starlette.datastructures import Headers

from app.http.refusals import ForeignError, UnauthorisedError
from indexer.storage.settings import Settings
from model.runtime.files import PRIVATE_FILE

PUBLIC_PATHS = re.compile(r"/|/health|/docs|/(page|docs)/[\w./-]+")


@dataclass(frozen=True, repr=False)
class Access:
    admin_token: str
    api_key: str | None
    reading_is_open: bool

    @classmethod
    def configure(cls, settings: Settings, host: str) -> Access:
        """Reading needs no key only on loopback, and only while no API key is set."""
        token, key = settings.admin_token, settings.api_key
        return cls(
            admin_token=token.get_secret_value().strip() if token else _stored_token(settings),
            api_key=key.get_secret_value().strip() if key else None,
            reading_is_open=key is None and is_loopback(host),
        )

    def is_admin(self, headers: Headers) -> bool:
        return _holds(headers, self.admin_token)

    def check_admin(self, headers: Headers) -> None:
        if not self.is_admin(headers):
            raise _unauthorised("the admin token")

    def check_reader(self, path: str, headers: Headers) -> None:
        if _holds(headers, self.admin_token) or _holds(headers, self.api_key):
            return
        if not self.reading_is_open:
            if not PUBLIC_PATHS.fullmatch(path):
                raise _unauthorised("the API key or the admin token")
        # Otherwise any web page that the user opens could reach the service through their browser.
        elif not all(map(is_loopback, _named_hosts(headers))):
            raise ForeignError("without a key, only requests from and to localhost are answered")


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
        FileLock(path.with_suffix(".lock"), mode=PRIVATE_FILE),
        open(path, "a+", opener=lambda name, flags: os.open(name, flags, PRIVATE_FILE)) as file,
    ):
        file.seek(0)
        if not (token := file.read().strip()):
            token = secrets.token_urlsafe(32)
            file.write(token + "\n")
    return token


def _named_hosts(headers: Headers) -> list[str | None]:
    urls = [f"//{headers.get('host', '')}", *headers.getlist("origin")]
    try:
        return [urlsplit(url).hostname for url in urls]
    except ValueError:
        return [None]


def _holds(headers: Headers, secret: str | None) -> bool:
    scheme, token = get_authorization_scheme_param(headers.get("authorization"))
    if not secret or scheme.lower() != "bearer":
        return False
    return secrets.compare_digest(token.encode("latin-1"), secret.encode())


def _unauthorised(needed: str) -> UnauthorisedError:
    return UnauthorisedError(f"send {needed} as 'Authorization: Bearer ...'")
