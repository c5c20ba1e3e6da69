"""Tokens by which a database knows the index files that were made from it.

One that was restored from an older backup does not know the later files, and nor does any other.
"""

import uuid

from sqlalchemy import delete, select

from indexer.storage.database import Database
from indexer.storage.tables.features import IndexStamp


def new_token(database: Database, kind: str) -> bytes:
    token = uuid.uuid4().bytes
    with database.writing() as session:
        session.add(IndexStamp(token=token, kind=kind))
    return token


def known_tokens(database: Database, kind: str, tokens: list[bytes]) -> set[bytes]:
    known = select(IndexStamp.token).where(IndexStamp.kind == kind, IndexStamp.token.in_(tokens))
    with database.reading() as session:
        return set(session.scalars(known))


def forget_tokens(database: Database, tokens: list[bytes]) -> None:
    with database.writing() as session:
        session.execute(delete(IndexStamp).where(IndexStamp.token.in_(tokens)))
