"""One browser and one server for all of the page's tests, each of which keeps to its own tunes."""

import os
import shutil
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from indexer.catalogue import Catalogue
from indexer.storage.settings import Settings
from model.synthetic.perform import Reading
from model.synthetic.tunes import write_wav
from tests.app.page.browsing import PATIENCE_MILLISECONDS, WATCH_AUDIO
from tests.support.databases import fresh_database_url
from tests.support.library import index, write_manifest
from tests.support.models import version_samples
from tests.support.music import TUNES, encode, seconds, tune, tune_file
from tests.support.service import ADMIN, ADMIN_TOKEN, server

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
MICROPHONE = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]


@pytest.fixture(scope="package")
def browser(cover):
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    arguments = [*OFFLINE, *MICROPHONE, f"--use-file-for-fake-audio-capture={cover}"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=arguments)


@pytest.fixture
def page(browser):
    errors, urls = [], []
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MILLISECONDS)
        page.add_init_script(WATCH_AUDIO)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: urls.append(request.url.removeprefix("blob:")))
        yield page
    assert errors == []
    assert [url for url in urls if not url.startswith(("http://127.0.0.1:", "data:"))] == []


@pytest.fixture(scope="package")
def site(browser, library, tmp_path_factory):
    """Tune n is track n, of the work 00000n. `client` has the admin token."""
    folder = tmp_path_factory.mktemp("site")
    with fresh_database_url() as url, pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("SAMESONG_")]:
            patch.delenv(name)
        own = {"DATA_DIR": str(folder / "data"), "ADMIN_TOKEN": ADMIN_TOKEN, "DEVICE": "cpu"}
        for name, value in (own | ({"DATABASE_URL": url} if url else {})).items():
            patch.setenv(f"SAMESONG_{name}", value)
        catalogue = Catalogue(Settings())
        music = shutil.copytree(library, folder / "music")
        _fill(catalogue, music, folder / "more")
        with server() as client:
            client.headers.update(ADMIN)
            url = f"{client.base_url}".rstrip("/") + "/"
            yield SimpleNamespace(url=url, client=client, catalogue=catalogue, music=music)
        catalogue.close()


def _fill(catalogue, music, more):
    rows = [f"tune {n}.wav,{n:06},Song {n},T-000.000.00{n}-{_check(n)}" for n in TUNES]
    columns = "work_id,work_title,iswc"
    index(catalogue, manifest=write_manifest(music / "tracks.csv", columns, *rows))

    for number in (5, 6):
        tune_file(more / "loose" / f"live {number}.wav", number, Reading(-2, 1.1), take=3)
    encode(more / "loose" / "copy 5.mp3", tune(5).samples, "libmp3lame")
    for copy in range(12):
        samples = (1 - copy / 20) * seconds(tune(7).samples, 0, 20)
        write_wav(more / "loose" / f"reissue {copy}.wav", samples)
    index(catalogue, more / "loose")

    for work in range(10):
        for take in range(2):
            samples = version_samples(work, take, beats=32)
            write_wav(more / "works" / f"work {work}" / f"{take}.wav", samples)
    index(catalogue, more / "works", works_from_folders=True)


def _check(number):
    """The check digit of an ISWC whose only other digit is its last."""
    return -(1 + 9 * number) % 10
