"""Tests run on SQLite, or on PostgreSQL if TEST_POSTGRES_URL names a server."""

import os
import uuid
from contextlib import contextmanager

import psycopg
from sqlalchemy import make_url


@contextmanager
def fresh_database_url():
    if not (server := os.environ.get("TEST_POSTGRES_URL")):
        yield None
        return
    name = f"samesong_test_{uuid.uuid4().hex}"
    _execute(server, f"CREATE DATABASE {name}")
    try:
        yield make_url(server).set(database=name).render_as_string(hide_password=False)
    finally:
        _execute(server, f"DROP DATABASE {name} WITH (FORCE)")


def _execute(server, statement):
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(statement)
