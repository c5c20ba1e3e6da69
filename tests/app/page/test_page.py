"""The page, in headless Chromium."""

import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.models import write_works
from tests.support.music import ABSENT, COVER, COVERED, index_folder, tune_file
from tests.support.service import ADMIN, ADMIN_TOKEN, PATIENCE_SECONDS, server, started, wait_for

HTML = '<img src=x onerror="window.ran=1"><b>Bold</b>'
# Audio elements are not in the document, so each is noted when it plays.
WATCH_AUDIO = """
window.sounds = new Set();
const play = HTMLMediaElement.prototype.play;
HTMLMediaElement.prototype.play = function () { sounds.add(this); return play.call(this); };
"""
PLAYING = "[...sounds].filter((a) => !a.paused).map((a) => [a.src, a.currentTime])"
NEWEST = "[...sounds].at(-1)"
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture
def page(cover):
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    microphone = [
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        f"--use-file-for-fake-audio-capture={cover}",
    ]
    expect.set_options(timeout=PATIENCE_SECONDS * 400)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE + microphone)
        page, errors, urls = browser.new_page(), [], []
        page.set_default_timeout(PATIENCE_SECONDS * 400)
        page.add_init_script(WATCH_AUDIO)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: urls.append(request.url.removeprefix("blob:")))
        yield page
        browser.close()
    assert errors == []
    assert [url for url in urls if not url.startswith(("http://127.0.0.1:", "data:"))] == []


def press(scope, name):
    """By keyboard."""
    scope.get_by_role("button", name=name, exact=True).first.press("Enter")


def choose(page, path):
    page.locator("input[type=file]").set_input_files(path)


def unlock(page, token=ADMIN_TOKEN):
    expect(page.locator("dialog input")).to_be_focused()
    page.keyboard.type(token + "\n")


def playing(page, source, after=0):
    def look():
        sounds = page.evaluate(PLAYING)
        return len(sounds) == 1 and source in sounds[0][0] and sounds[0][1] > after and sounds[0][1]

    return wait_for(look)


def test_identify_hear_both_sides_label_and_undo(page, catalogue, cover, music, tmp_path):
    with server("--no-jobs") as client:
        client.patch(f"/tracks/{COVERED}", json={"title": HTML}, headers=ADMIN)
        page.goto(str(client.base_url))
        choose(page, cover)
        expect(page.locator(".verdict h2")).to_have_text(f"A version of “{HTML}”")
        best = page.locator(".candidate").first
        expect(best).to_contain_text("2 semitones lower")
        assert (page.locator("main img, main b").count(), page.evaluate("window.ran")) == (0, None)

        best.get_by_role("slider").fill("40")
        press(best, "Play")
        playing(page, "blob:", 40.2)
        press(best, "Pause")
        (paused,) = page.evaluate("[...sounds].map((a) => a.currentTime)")
        press(best, "Track")
        playing(page, f"/tracks/{COVERED}/audio")
        playing(page, f"/tracks/{COVERED}/audio", page.evaluate(f"{NEWEST}.currentTime") + 0.2)
        began = page.evaluate(f"{NEWEST}.played.start(0)")
        assert began == pytest.approx(paused * COVER.tempo_ratio, abs=1.5)

        press(best, "Same work")
        unlock(page, "wrong")
        expect(page.locator("dialog")).to_contain_text("not accepted")
        unlock(page)
        expect(best.get_by_role("button", name="Same work")).to_have_attribute(
            "aria-pressed", "true"
        )
        (label,) = client.get(f"/tracks/{COVERED}/labels").json()["items"]
        assert (label["track"]["filename"], label["same_work"]) == ("cover.wav", True)
        press(best, "Undo")
        wait_for(lambda: not client.get("/tracks/7/labels").json()["items"])

        choose(page, tune_file(tmp_path / "other.wav", ABSENT))
        expect(page.locator(".verdict h2")).to_have_text("No match")
        (tmp_path / "empty.mp3").touch()
        choose(page, tmp_path / "empty.mp3")
        expect(page.get_by_role("alert")).to_have_text("empty.mp3: the file is empty")


def test_a_recording_from_the_microphone(page, catalogue):
    with server("--no-jobs") as client:
        page.goto(str(client.base_url))
        press(page, "Record")
        page.get_by_role("button", name="Stop and identify (0:25)").press("Enter")
        expect(page.locator(".candidate h3").first).to_have_text(f"tune {COVERED}")
        if page.locator(".candidate[open]").count() == 0:
            page.locator("summary").first.press("Enter")
        press(page, "Play")
        assert playing(page, "blob:", 1)


def test_the_catalogue_behind_a_key(page, catalogue, cover, music, monkeypatch):
    monkeypatch.setenv("SAMESONG_API_KEY", "reader")
    with server() as client:
        page.goto(f"{client.base_url}#/catalogue")
        unlock(page, "reader")
        expect(page.locator("tbody tr")).to_have_count(6)
        choose(page, cover)
        unlock(page)
        expect(page.locator("tbody tr")).to_have_count(7)
        page.get_by_role("searchbox").fill("COVER")
        expect(page.locator("tbody tr")).to_have_count(1)
        page.locator("tbody a").press("Enter")

        expect(page.locator(".verdict h2")).to_have_text("1 other track of this song")
        press(page, "Play")
        playing(page, "blob:")
        (music / f"tune {COVERED}.wav").unlink()
        press(page, "Track")
        expect(page.get_by_role("alert")).to_contain_text("cannot be played")
        press(page, "Edit")
        page.get_by_label("Title").fill(HTML)
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text(HTML)

        page.get_by_role("link", name="Groups").press("Enter")
        press(page, "Find groups")
        expect(page.locator(".members a")).to_have_text([f"tune {COVERED}", HTML])
        with page.expect_download() as download:
            press(page, "Export CSV")
        assert len(download.value.path().read_text().splitlines()) == 8

        page.locator(".members a").last.press("Enter")
        press(page, "Delete")
        press(page.locator("dialog"), "Delete")
        expect(page.get_by_text("No track has “COVER”.")).to_be_visible()


def test_retrain_cancel_and_roll_back(page, empty, tmp_path):
    index_folder(empty, write_works(tmp_path / "works", 14))
    with server() as client:
        for first in range(1, 29, 2):
            client.put(
                f"/tracks/{first}/labels/{first + 1}", json={"same_work": True}, headers=ADMIN
            )
        before = client.get("/health").json()["model"]
        page.goto(f"{client.base_url}#/admin")
        unlock(page)
        newest = page.locator("article").first
        page.get_by_label("Epochs").fill("1000")
        press(page, "Start retraining")
        expect(newest.locator(".chart")).to_have_count(2)
        press(page, "Cancel")
        expect(newest).to_contain_text("cancelled")

        page.get_by_label("Epochs").fill("2")
        press(page, "Start retraining")
        expect(newest).to_contain_text("went live: MAP")
        expect(newest.locator(".chart circle")).to_have_count(4)
        assert client.get("/health").json()["model"] != before
        press(page, "Roll back")
        wait_for(lambda: client.get("/health").json()["model"] == before)


def test_the_demo_ends_on_the_page_with_a_concert_to_scan(page):
    with started("demo", "--port", 0, stdout=subprocess.PIPE, text=True) as demo:
        link = next(line for line in demo.stdout if "http://" in line).split()[3]
        page.goto(link)
        press(page, "cover.wav")
        expect(page.locator(".verdict h2")).to_have_text("A version of “Tune 4”")
        page.get_by_role("link", name="Scan").press("Enter")
        press(page, "concert.wav")
        expect(page.locator(".timeline button")).to_have_text(["Tune 9", "Tune 2", "Tune 6"])
        press(page.locator(".timeline"), "Tune 2")
        assert playing(page, "blob:") > 40
        with page.expect_download() as download:
            press(page, "Export cue sheet")
        assert download.value.path().read_text().startswith('FILE "concert.wav" WAVE\n  TRACK 01')
        demo.terminate()
        assert demo.wait() == 0
