import os
import shutil
import sys
from pathlib import Path

import model
from tests.support.service import run

IMPORT_ALL_AND_PLAY = """
import importlib, pkgutil, model
from model.synthetic.perform import Reading
from model.synthetic.tunes import play_tune
for module in pkgutil.walk_packages(model.__path__, "model."):
    importlib.import_module(module.name)
print(model.__file__, play_tune(1, Reading(), beats=16).samples.std() > 0.01)
"""


def test_it_runs_where_no_cache_can_be_written(tmp_path):
    """Permissions do not stop root, so each folder that numba tries is a file instead."""
    ignored = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(Path(model.__file__).parent, tmp_path / "model", ignore=ignored)
    for path in package.rglob("__init__.py"):
        (path.parent / "__pycache__").touch()
    (tmp_path / "home").touch()
    homeless = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "home"))

    done = run(sys.executable, "-c", IMPORT_ALL_AND_PLAY, cwd=tmp_path, env=os.environ | homeless)

    assert done.stdout.split() == [str(package / "__init__.py"), "True"]
