"""Connect to the SQL store and bring its schema up to date."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import (
    URL,
    Connection,
    Engine,
    create_engine,
    event,
    inspect,
    make_url,
    select,
    update,
)
from sqlalchemy.exc import ArgumentError, DatabaseError, OperationalError
from sqlalchemy.orm import Session

from indexer.errors import StorageError
from indexer.storage.settings import Settings
from indexer.storage.tables import features  # noqa: F401  (`State` refers to its models)
from indexer.storage.tables.state import State
from model.runtime.files import PRIVATE_FILE, PRIVATE_FOLDER, make_private

MIGRATIONS = Path(__file__).parents[2] / "migrations"
LOCK_WAIT_SECONDS = 120
MIGRATION_LOCK_KEY = 0x53414D45

# Built once, since every request runs them.
_STATE = select(State)
_TAKE_TURN = update(State).values(revision=State.revision + 1)


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.sqlite_path))
    try:
        url = make_url(settings.database_url.get_secret_value())
    except ArgumentError, ValueError:
        raise StorageError("SAMESONG_DATABASE_URL is not a database URL") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or not url.database:
        raise StorageError("SAMESONG_DATABASE_URL must name PostgreSQL or an SQLite file")
    return url


class Database:
    def __init__(self, settings: Settings) -> None:
        settings.data_dir.mkdir(parents=True, exist_ok=True, mode=PRIVATE_FOLDER)
        self.engine = _engine(database_url(settings))
        # Closing its last connection makes SQLite move its log into the main file.
        weakref.finalize(self, self.engine.dispose)
        lock = FileLock(settings.data_dir / "migration.lock", mode=PRIVATE_FILE)
        try:
            with lock, self.engine.begin() as connection:
                _migrate(connection, settings.data_dir)
        except DatabaseError as error:
            raise _storage_error(error) from error

    @contextmanager
    def reading(self) -> Iterator[Session]:
        try:
            with Session(self.engine, expire_on_commit=False) as session:
                yield session
        except DatabaseError as error:
            if type(error) not in (DatabaseError, OperationalError):  # the others are our mistakes
                raise
            raise _storage_error(error) from error

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """A transaction that no other writer overlaps, in any process."""
        with self.reading() as session, session.begin():
            session.connection().execute(_TAKE_TURN)
            yield session


def read_state(session: Session) -> State:
    return session.scalars(_STATE).one()


def _storage_error(error: DatabaseError) -> StorageError:
    cause = str(error.orig).partition("\n")[0]
    return StorageError(f"the database cannot be used: {cause}")


def _engine(url: URL) -> Engine:
    # Each core's query holds a connection and briefly takes a second, so a pool with a fixed
    # size would deadlock on a large machine. The number of threads is the bound.
    create = partial(create_engine, url, max_overflow=-1, hide_parameters=True)
    if url.get_backend_name() == "sqlite":
        make_private(Path(str(url.database)))
        engine = create(connect_args={"timeout": LOCK_WAIT_SECONDS})
        event.listen(engine, "connect", _configure_sqlite)
    else:
        engine = create(pool_pre_ping=True)
        event.listen(engine, "connect", _configure_postgresql)
    return engine


def _configure_sqlite(connection: Any, _: Any) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA page_size = 16384")  # rows are large; set before WAL fixes it
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA journal_size_limit = 67108864")  # or the log never shrinks


def _configure_postgresql(connection: Any, _: Any) -> None:
    connection.execute("SET jit = off")  # compiling a text search takes longer than running it
    connection.commit()


def newest_revision() -> str:
    """A migration's file name starts with its revision."""
    return max(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _migrate(connection: Connection, data_dir: Path) -> None:
    if (current := _revision(connection)) == newest_revision():
        return
    from alembic import command  # slow to load, and seldom needed
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config(attributes={"connection": connection, "data_dir": data_dir})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    scripts = ScriptDirectory.from_config(config)
    if current and current not in {script.revision for script in scripts.walk_revisions()}:
        raise StorageError("this catalogue was written by a newer release of samesong; upgrade")
    # One transaction, so that an interrupted migration leaves nothing half done.
    sqlite = connection.dialect.name == "sqlite"
    connection.exec_driver_sql(
        "BEGIN IMMEDIATE" if sqlite else f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK_KEY})"
    )
    command.upgrade(config, "head")
