"""Tell which tracks of a music catalogue are in a recording.

    import samesong

    with samesong.open("data") as catalogue:
        catalogue.index("music")
        print(catalogue.identify("clip.mp3").candidates[0].track.title)

`Catalogue` describes the methods. Their answers have the fields of the HTTP API.
"""

import os
import sys
from importlib.util import find_spec
from pathlib import Path


def _put_our_packages_first() -> None:
    """Their names are common ones: the script that imports this may well be an `app.py`."""
    root = Path(__file__).parent
    for name in ("app", "indexer", "migrations", "model"):
        found = find_spec(name)
        if not found or found.origin != str(root / name / "__init__.py"):
            if name in sys.modules:
                raise ImportError(f"samesong has a package {name!r}; rename your own {name!r}")
            sys.path.insert(0, str(root))


_put_our_packages_first()

from model.runtime.processes import tune_process  # noqa: E402

tune_process()

from app.library import Catalogue  # noqa: E402
from indexer.errors import NotFoundError  # noqa: E402
from model.errors import AudioError, SamesongError  # noqa: E402

__all__ = ["AudioError", "Catalogue", "NotFoundError", "SamesongError", "open"]


def open(data_dir: str | os.PathLike[str] | None = None) -> Catalogue:
    """The catalogue in this folder, which is created if need be. Close it, or use `with`.

    The default is the commands' own folder. The other `SAMESONG_*` settings apply as well.
    """
    return Catalogue(data_dir)
