"""The folder in which a training run keeps its checkpoints and its result."""

import json
from pathlib import Path
from typing import Any

from model import checkpoints
from model.errors import SamesongError
from model.recogniser import Recogniser
from model.runtime.files import replacing


def claim_folder(folder: Path, settings: dict[str, Any]) -> None:
    """Refuse a folder that holds another run, whose checkpoints would silently be resumed."""
    path = folder / "settings.json"
    now = json.loads(json.dumps(settings, default=str))
    before = json.loads(path.read_text()) if path.exists() else now
    if changed := [name for name in now if before.get(name) != now[name]]:
        raise SamesongError(f"{folder} holds a run with another {changed[0]}; use a new folder")
    with replacing(path) as partial:
        partial.write_text(json.dumps(now, indent=2))


def write_model(folder: Path, recogniser: Recogniser) -> Path:
    path = folder / "model.safetensors"
    with replacing(path, private=False) as partial:
        partial.write_bytes(checkpoints.dump(recogniser))
    return path
