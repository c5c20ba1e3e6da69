import numpy as np
import pytest
from playwright.sync_api import expect

from model.synthetic.tunes import write_wav
from model.units import SAMPLE_RATE
from tests.app.page.browsing import choose, named, playing, press, unlock, visit
from tests.support.media import coded, with_hole
from tests.support.music import ABSENT, COVER, COVERED, samples_of, seconds, tune, tune_file


def headline(page):
    return page.locator(".verdict h2")


def test_hear_both_sides_label_come_back_and_undo(page, site, cover):
    visit(page, site, "identify", as_admin=False)
    choose(page, cover)
    expect(headline(page)).to_have_text(f"A version of “tune {COVERED}”")
    best = page.locator(".candidate", has_text=f"tune {COVERED}")
    expect(best).to_contain_text("Matched by the harmony and melody")
    expect(best).to_contain_text("2 semitones lower")

    best.get_by_role("slider").fill("40")
    press(best, "Play")
    query = playing(page, "blob:", 40.2)
    press(best, "Pause")
    paused = query.evaluate("(sound) => sound.currentTime")
    press(best, "Track")
    began = playing(page, f"/tracks/{COVERED}/audio").evaluate("(sound) => sound.played.start(0)")
    assert began == pytest.approx(paused * COVER.tempo_ratio, abs=1.5)

    press(best, "Same work")
    unlock(page)
    expect(named(best, "Same work")).to_have_attribute("aria-pressed", "true")
    (label,) = site.client.get(f"/tracks/{COVERED}/labels").json()["items"]
    assert (label["track"]["filename"], label["same_work"]) == ("cover.wav", True)

    page.reload()
    choose(page, cover)
    expect(best.locator("summary")).to_contain_text("Labelled: same work")
    best.locator("summary").press("Enter")
    press(best, "Undo")
    press(page.locator("dialog"), "Remove")
    expect(best).to_contain_text("A label adds your file")
    assert site.client.get(f"/tracks/{label['track']['id']}").status_code == 404


def test_files_that_are_unknown_silent_empty_or_damaged(page, site, tmp_path):
    visit(page, site, "identify")
    choose(page, tune_file(tmp_path / "other.wav", ABSENT))
    expect(headline(page)).to_have_text("No match")
    choose(page, write_wav(tmp_path / "silent.wav", np.zeros(10 * SAMPLE_RATE, np.float32)))
    expect(headline(page)).to_have_text("The file is silent")
    (tmp_path / "empty.mp3").touch()
    choose(page, tmp_path / "empty.mp3")
    expect(page.get_by_role("alert")).to_have_text("empty.mp3: the file is empty")

    damaged = tmp_path / "damaged.flac"
    damaged.write_bytes(
        with_hole(coded(seconds(tune(ABSENT).samples, 0, 20), "flac", "flac"), 0.4, 0.5)
    )
    with page.expect_response(lambda response: "identify" in response.url):
        choose(page, damaged)
    told = site.client.post("/identify", files={"file": damaged.read_bytes()}).json()
    warning = told["query"]["warnings"][0][1:]
    expect(page.locator(".verdict .warning").first).to_contain_text(warning)
    page.get_by_role("link", name="Catalogue").press("Enter")
    expect(page.locator("h1")).to_have_text("Catalogue")
    choose(page, damaged)
    expect(page.locator(".warning").first).to_contain_text(warning)
    (added,) = site.client.get("/tracks", params={"q": "damaged"}).json()["items"]
    site.client.delete(f"/tracks/{added['id']}")


@pytest.mark.parametrize(
    ("name", "container", "codec"),
    [("a.mkv", "matroska", "ac3"), ("a.mov", "mov", "alac"), ("a.mp3", "mp3", "libmp3lame")],
)
def test_a_query_is_heard_as_the_server_decoded_it(page, site, tmp_path, name, container, codec):
    (tmp_path / name).write_bytes(coded(seconds(tune(1).samples, 10, 25), container, codec))
    visit(page, site, "identify")
    choose(page, tmp_path / name)
    page.get_by_role("slider").fill("8")
    with page.expect_response("**/playable"):
        press(page, "Play")
    sound = playing(page, "blob:", 8.2)
    length = len(samples_of((tmp_path / name).read_bytes())) / SAMPLE_RATE
    assert sound.evaluate("(s) => [s.played.start(0), s.duration]") == pytest.approx(
        [8, length], abs=0.05
    )


def test_a_double_click_starts_one_recording(page, site):
    page.add_init_script("""
        window.starts = 0;
        const start = MediaRecorder.prototype.start;
        MediaRecorder.prototype.start = function () { starts += 1; start.call(this); };
    """)
    visit(page, site, "identify")
    named(page, "Record").dblclick()
    page.get_by_role("button", name="Stop and identify (0:25)").press("Enter")
    expect(page.locator(".candidate h3").first).to_have_text(f"tune {COVERED}")
    assert page.evaluate("starts") == 1
    if page.locator(".candidate[open]").count() == 0:
        page.locator("summary").first.press("Enter")
    press(page, "Play")
    playing(page, "blob:", 1)


def test_all_matches_are_counted_and_can_be_seen(page, site, tmp_path):
    visit(page, site, "identify")
    choose(page, write_wav(tmp_path / "query.wav", seconds(tune(7).samples, 2, 18)))
    expect(page.locator(".verdict")).to_contain_text("matches 12 tracks")
    press(page, "Show all 12 matches")
    expect(page.locator(".candidate", has_text="reissue")).to_have_count(12)


def test_every_shared_passage_can_be_played(page, site, tmp_path):
    parts = [(1, 25, 45), (ABSENT, 0, 20), (1, 0, 20)]
    edit = np.concatenate([seconds(tune(n).samples, start, end) for n, start, end in parts])
    visit(page, site, "identify")
    choose(page, write_wav(tmp_path / "edit.wav", edit))
    best = page.locator(".candidate").first
    expect(best).to_contain_text("Matched by the recording itself")
    expect(best.locator("tbody tr")).to_have_count(2)
    best.locator("tbody button").last.press("Enter")
    assert playing(page, "blob:").evaluate("(s) => s.played.start(0)") == pytest.approx(40, abs=2)
    press(best, "Track")
    assert playing(page, "/tracks/1/audio").evaluate("(s) => s.played.start(0)") < 15
