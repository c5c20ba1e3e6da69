import os
import shutil
from pathlib import Path

import hypothesis
import pytest
from fastapi.testclient import TestClient

from app.http.api import create_api
from indexer.catalogue import Catalogue
from indexer.storage.settings import Settings
from model.checkpoints import load_bundled
from model.runtime.device import use_threads
from model.runtime.processes import tune_process
from tests.support.databases import fresh_database_url
from tests.support.music import COVER, COVERED, TUNES, index_folder, tune_file
from tests.support.service import ADMIN_TOKEN

SHARED = Path(__file__).parents[2] / "shared"

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")
tune_process()


def pytest_addoption(parser):
    parser.addoption("--device", default="cpu", help="where catalogues and commands compute")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch, pytestconfig):
    """No test, nor any command that it starts, can reach the developer's own catalogue."""
    for name in [name for name in os.environ if name.startswith("SAMESONG_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SAMESONG_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("SAMESONG_ADMIN_TOKEN", ADMIN_TOKEN)
    monkeypatch.setenv("SAMESONG_DEVICE", pytestconfig.getoption("device"))
    use_threads(1)


@pytest.fixture
def settings(isolated, monkeypatch):
    with fresh_database_url() as url:
        if url:
            monkeypatch.setenv("SAMESONG_DATABASE_URL", url)
        yield Settings()


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the evaluation material is not beside the checkout")
    return SHARED


@pytest.fixture(scope="session")
def recogniser():
    return load_bundled()


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """A folder of generated tunes, which tests must not change."""
    folder = tmp_path_factory.mktemp("library")
    for number in TUNES:
        tune_file(folder / f"tune {number}.wav", number)
    return folder


@pytest.fixture
def music(library, tmp_path):
    return Path(shutil.copytree(library, tmp_path / "music"))


@pytest.fixture(scope="session")
def cover(tmp_path_factory):
    return tune_file(tmp_path_factory.mktemp("cover") / "cover.wav", COVERED, COVER, take=1)


@pytest.fixture
def empty(settings):
    catalogue = Catalogue(settings)
    yield catalogue
    catalogue.close()


@pytest.fixture
def catalogue(empty, music):
    """Tune n is track n."""
    index_folder(empty, music)
    return empty


@pytest.fixture
def client(catalogue):
    with TestClient(create_api(catalogue), "http://localhost") as client:
        yield client
