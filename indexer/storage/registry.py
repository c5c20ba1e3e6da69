"""The models that a catalogue knows. It keeps their weights, so they outlast upgrades."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, lru_cache

import torch
from sqlalchemy import select
from sqlalchemy.orm import Session

from indexer.errors import ConflictError, NotFoundError
from indexer.storage.database import Database, read_state
from indexer.storage.tables.features import Model
from model import checkpoints
from model.errors import SamesongError
from model.recogniser import Recogniser

BUNDLED = "bundled"  # always means the weights of the running release
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")


@dataclass(frozen=True)
class LoadedModel:
    id: int
    name: str
    digest: str
    recogniser: Recogniser


@cache
def bundled_name() -> str:
    return f"{BUNDLED}-{digest_of(checkpoints.BUNDLED_WEIGHTS.read_bytes())[:8]}"


class Registry:
    def __init__(self, database: Database, device: torch.device) -> None:
        self.database, self.device = database, device
        self.load = lru_cache(maxsize=2)(self._load)
        with database.reading() as session:
            known = _named(session, BUNDLED) is not None
        if not known:
            self.add(bundled_name(), checkpoints.BUNDLED_WEIGHTS.read_bytes())

    def active(self) -> LoadedModel:
        with self.database.reading() as session:
            model_id = read_state(session).active_model_id
        return self.load(model_id)

    def named(self, name: str | None) -> LoadedModel:
        """The model of that name, or else the active one."""
        return self.load(self.describe(name).id) if name else self.active()

    def describe(self, name: str) -> Model:
        with self.database.reading() as session:
            if not NAME.fullmatch(name) or not (model := _named(session, name)):
                raise NotFoundError(f"there is no model {name!r}")
            return model

    def all(self) -> Sequence[tuple[Model, bool]]:
        """Every model, oldest first, and whether it is the active one."""
        with self.database.reading() as session:
            active_id = read_state(session).active_model_id
            models = session.scalars(select(Model).order_by(Model.id))
            return [(model, model.id == active_id) for model in models]

    def check_free(self, name: str) -> None:
        check_name(name)
        with self.database.reading() as session:
            if _named(session, name):
                raise ConflictError(f"another model is already called {name!r}")

    def add(self, name: str, weights: bytes) -> Model:
        """Store a model. Adding the same one again changes nothing. The first becomes active."""
        check_name(name)
        model = Model(
            name=name,
            architecture=checkpoints.load(weights).music.architecture,
            created_at=datetime.now(UTC),
            digest=digest_of(weights),
            weights=weights,
        )
        with self.database.writing() as session:
            if existing := _named(session, name):
                if existing.digest != model.digest:
                    raise ConflictError(f"another model is already called {name!r}")
                return existing
            session.add(model)
            session.flush()
            state = read_state(session)
            state.active_model_id = state.active_model_id or model.id
        return model

    def _load(self, model_id: int) -> LoadedModel:
        with self.database.reading() as session:
            model = session.get_one(Model, model_id)
            recogniser = checkpoints.load(model.weights, self.device)
            return LoadedModel(model.id, model.name, model.digest, recogniser)


def check_name(name: str) -> None:
    if not NAME.fullmatch(name) or name == BUNDLED:
        raise SamesongError(
            f"{name!r} cannot name a model: use up to 100 letters, digits, dots and hyphens,"
            f" and not {BUNDLED!r}"
        )


def _named(session: Session, name: str) -> Model | None:
    return session.scalar(
        select(Model).where(Model.name == (bundled_name() if name == BUNDLED else name))
    )


def digest_of(weights: bytes) -> str:
    return hashlib.sha256(weights).hexdigest()
