"""Scans, their review and the report."""

import csv
import datetime as dt
import io

import openpyxl
import pytest
from playwright.sync_api import expect

from model.units import SAMPLE_RATE
from tests.app.page.browsing import (
    cells,
    choose,
    downloaded,
    follow,
    named,
    playing,
    press,
    unlock,
    visit,
)
from tests.support.library import index, put
from tests.support.music import ABSENT, tune
from tests.support.scans import keep, play, programme, spans


def length(number):
    return len(tune(number).samples) / SAMPLE_RATE


def set_period(page, since, until):
    expect(page.locator(".totals")).to_be_visible()
    page.get_by_label("To", exact=True).fill("")
    page.get_by_label("From").fill(since)
    page.get_by_label("To", exact=True).fill(until)


def test_scan_correct_a_find_and_export_the_report(page, site, tmp_path):
    visit(page, site, "scans")
    page.get_by_label("Date of the programme").fill("2021-03-04")
    page.route("**/scans/*?path=true", lambda route: route.abort(), times=1)  # a poll is lost
    choose(page, programme(tmp_path / "show.wav", 1, ABSENT, 2, 1))
    expect(page.locator("h1")).to_have_text("show.wav")
    page.reload()
    expect(page.locator(".lane.finds button")).to_have_text(["tune 1", "tune 2", "tune 1"])
    expect(page.locator(".lane.gaps .music")).to_have_count(1)
    press(page.locator(".timeline"), "tune 2")
    start = length(1) + length(ABSENT)
    playing(page, "/audio", start - 2)
    assert downloaded(page, "Export cue sheet").read_text().startswith('FILE "show.wav" WAVE\n')

    page.locator("summary", has_text="tune 2").press("Enter")
    follow(page, "Correct this find")
    expect(page.locator(".review h2")).to_have_text("tune 2")
    page.keyboard.press("Space")
    playing(page, "/scans/", start - 2)
    page.keyboard.press("s")
    playing(page, "/tracks/2/audio")
    page.keyboard.press("e")
    playing(page, "/scans/", start + length(2) - 5)
    page.get_by_label("End", exact=True).fill(f"{start + 30:.1f}")
    page.keyboard.press("Enter")
    page.keyboard.type("wsong 4\n")
    expect(page.locator(".review")).to_contain_text("Once confirmed, counts for Song 4")
    page.keyboard.press("c")
    expect(page.locator(".review .badge")).to_have_text("Confirmed")

    follow(page, "show.wav")
    press(page, "Check again")
    expect(named(page, "Check again")).to_be_hidden()
    expect(named(page, "Check again")).to_be_visible()
    expect(page.locator("summary", has_text="tune 2")).to_contain_text("Confirmed")

    follow(page, "Report")
    set_period(page, "2021-03-01", "2021-03-31")
    expect(page.locator("tbody a")).to_have_text(["Song 1", "Song 4"])
    text = downloaded(page, "Export CSV").read_text("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [(row["iswc"], row["plays"]) for row in rows] == [
        ("T-000.000.001-0", "2"),
        ("T-000.000.004-3", "1"),
    ]
    assert float(rows[0]["seconds"]) == pytest.approx(2 * length(1), abs=4)
    assert float(rows[1]["seconds"]) == pytest.approx(30, abs=2)
    book = openpyxl.load_workbook(io.BytesIO(downloaded(page, "Export XLSX").read_bytes()))
    assert "000004" in list(book.worksheets[0].values)[2]

    press(page, "Show 2 plays of Song 1")
    expect(page.get_by_role("link", name="Open")).to_have_count(2)
    press(page, "Unknown music")
    expect(page.locator("th")).to_have_text(["Scan", "Time"])
    follow(page, "show.wav")
    expect(page.get_by_role("button", name="Play from")).to_be_visible()


def test_review_by_keyboard_with_undo(page, site):
    def statuses():
        found = site.client.get(f"/scans/{scan}").json()
        finds = [*found["matches"], *found["doubtful"], *found["rejected"]]
        return {find["track"]["id"]: find["status"] for find in finds}

    def press_until(key, title):
        page.keyboard.press(key)
        expect(page.locator(".review h2, .empty")).to_contain_text(title)

    doubts = (play(n, 100 * n, 100 * n + 30, None, 0.45) for n in (1, 2, 4))
    scan = keep(site.catalogue, *doubts, date=dt.date(2020, 5, 1), name="doubts")
    visit(page, site, "scans")
    follow(page, "3 to review")
    expect(page.locator(".review h2")).to_have_text("tune 1")
    press_until("j", "tune 2")
    press_until("r", "tune 4")
    press_until("u", "tune 2")
    assert set(statuses().values()) == {"doubtful"}

    page.keyboard.press("ArrowRight")
    page.keyboard.press("i")
    expect(page.get_by_label("Start", exact=True)).to_have_value("3:22.0")
    press_until("c", "tune 4")
    named(page, "Reject").dblclick(delay=150)
    expect(page.locator(".review h2")).to_have_text("tune 1")
    assert statuses() == {1: "doubtful", 2: "confirmed", 4: "rejected"}
    press_until("r", "Nothing waits")

    follow(page, "Report")
    set_period(page, "2020-01-01", "2020-12-31")
    page.get_by_label("Sum by").select_option("quarter")
    expect(cells(page)).to_contain_text(["2020-Q2", "Song 2", "1", "0:28"])
    press(page, "Show 1 play of Song 2")
    expect(cells(page).first).to_contain_text("3:22–3:50")  # noqa: RUF001


def test_unknown_music_is_named(page, site):
    scan = keep(site.catalogue, play(1, 0, 600), date=dt.date(2018, 1, 1), name="missed")
    visit(page, site, f"scans/{scan}")
    page.get_by_role("button", name="Name 10:00").press("Enter")
    page.keyboard.type("tune 4\n")
    expect(page.locator(".review .badge")).to_have_text("Confirmed")
    page.keyboard.press("Shift+ArrowRight")
    page.keyboard.type("o")
    with page.expect_response("**/decision"):
        page.keyboard.type("c")
    found = site.client.get(f"/scans/{scan}").json()["matches"]
    assert spans(found) == [(1, 0, 600), (4, 600, 615)]


def test_a_timeline_with_overlaps_speech_and_a_deleted_track(page, site, tmp_path):
    index(site.catalogue, put(tmp_path / "jingle.wav", 24))
    (jingle,) = site.client.get("/tracks", params={"q": "jingle"}).json()["items"]
    plays = play(1, 0, 200), play(2, 150, 300), play(jingle["id"], 300, 400)
    keep(site.catalogue, *plays, date=dt.date(2019, 1, 1), name="mix", speech=[(400, 600)])
    site.client.delete(f"/tracks/{jingle['id']}")

    visit(page, site, "scans")
    follow(page, "mix")
    expect(page.locator(".lane")).to_have_text(["tune 1jingle", "tune 2", "SpeechUnknown music"])
    expect(page.locator("summary", has_text="jingle")).to_contain_text("Deleted track")
    press(page, "Delete")
    press(page.locator("dialog"), "Delete")
    expect(page.locator("h1")).to_have_text("Scans")
    assert site.client.get("/scans", params={"q": "mix"}).json()["total"] == 0


def test_a_scan_without_the_token_is_found_again_and_can_be_kept(page, site, tmp_path):
    visit(page, site, "scans", as_admin=False)
    choose(page, put(tmp_path / "private.wav", 25, seconds=20))
    expect(page.locator(".verdict h2")).to_have_text("No match")
    follow(page, "← Scans")
    follow(page, "private.wav")
    press(page, "Keep it")
    unlock(page)
    expect(named(page, "Check again")).to_be_visible()
    assert site.client.get("/scans", params={"q": "private"}).json()["total"] == 1


def test_a_dialog_does_not_outlast_its_view(page, site):
    visit(page, site, "report", as_admin=False)
    follow(page, "Scans")
    press(page, "Unlock")
    expect(page.locator("dialog")).to_be_visible()
    page.go_back()
    expect(page.locator("dialog")).to_have_count(0)
