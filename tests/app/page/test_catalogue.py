"""Tracks, works and groups."""

import re

from playwright.sync_api import expect

from tests.app.page.browsing import (
    HTML,
    choose,
    downloaded,
    follow,
    named,
    playing,
    press,
    visit,
)
from tests.support.library import index, put


def test_add_search_edit_and_delete_a_track(page, site, tmp_path):
    methods = []

    def lose_the_first_edit(route):
        methods.append(method := route.request.method)
        return (
            route.abort() if method == "PATCH" and methods.count(method) == 1 else route.fallback()
        )

    page.route("**/tracks/*", lose_the_first_edit)  # early: a new route can miss the next request
    visit(page, site, "catalogue")
    choose(page, put(tmp_path / "Bjørk.wav", 20))
    expect(page.get_by_role("status").get_by_role("link")).to_have_text("Bjørk")
    page.get_by_role("searchbox").fill("bjork")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.locator("tbody a").press("Enter")

    press(page, "Edit")
    page.get_by_label("Title").fill(HTML)
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_contain_text("cannot be reached")
    expect(page.get_by_label("Title")).to_have_value(HTML)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(HTML)
    assert (page.locator("main img, main b").count(), page.evaluate("window.ran")) == (0, None)

    press(page, "Delete")
    press(page.locator("dialog"), "Delete")
    expect(page.get_by_text("No track has “bjork”.")).to_be_visible()


def test_a_file_that_is_back_plays(page, site, tmp_path):
    index(site.catalogue, file := put(tmp_path / "away.wav", 21))
    (track,) = site.client.get("/tracks", params={"q": "away"}).json()["items"]
    hidden = file.rename(tmp_path / "hidden")
    visit(page, site, f"tracks/{track['id']}")
    press(page, "Play away")
    expect(page.get_by_role("alert")).to_contain_text("cannot be played")
    hidden.rename(file)
    press(page, "Play away")
    playing(page, f"/tracks/{track['id']}/audio")


def test_make_edit_and_find_a_work(page, site, tmp_path):
    index(site.catalogue, put(tmp_path / "hymn.wav", 22))
    visit(page, site, "works")
    press(page, "Add a work")
    page.get_by_label("Title").fill(HTML)
    page.get_by_label("Id").fill("a/b+c?%")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(HTML)

    press(page, "Edit")
    press(page, "Add a field")
    page.keyboard.type("publisher")
    page.keyboard.press("Tab")
    page.keyboard.type("Northern Editions\n")
    expect(page.locator(".facts dd")).to_have_text(["a/b+c?%", "Northern Editions"])
    press(page, "Add a track")
    page.keyboard.type("hymn\n")
    expect(page.locator("tbody a")).to_have_text(["hymn"])

    follow(page, "← Works")
    page.get_by_role("searchbox").fill("northern")
    expect(page.locator("tbody td")).to_have_text([HTML, "a/b+c?%", "", "1"])


def test_groups_outlast_a_reload_and_are_settled_while_listening(page, site, tmp_path):
    def work_of(name):
        return site.client.get("/tracks", params={"q": name}).json()["items"][0]["work_id"]

    visit(page, site, "groups")
    press(page, "Find groups")
    expect(named(page, "Cancel")).to_be_visible()
    page.reload()
    expect(page.get_by_text(re.compile(r"^Found on [^.]*\.$"))).to_be_visible()
    five, six = (page.locator(".group", has_text=f"tune {n}") for n in (5, 6))
    copy = five.locator("li", has_text="copy 5")
    expect(copy).to_contain_text(re.compile(r"MP3 · 9\d kbit/s · \d:\d\d.*/loose/copy 5.mp3"))
    expect(five.get_by_text("Duplicate")).to_have_count(1)

    press(five, "Play tune 5")
    sound = playing(page, "/tracks/5/audio")
    press(five, "Accept")
    expect(five.locator("h2")).to_have_text("Song 5 Accepted")
    assert (work_of("live 5"), sound.evaluate("(s) => s.paused")) == ("000005", False)

    press(six, "Merge")
    page.keyboard.type("tune 5\n")
    page.get_by_role("radio", name="Song 5").check()
    press(page.locator("dialog"), "Assign")
    expect(page.locator("dialog")).to_contain_text("different ISWCs")
    site.client.patch("/works/000006", json={"iswc": None})
    press(page.locator("dialog"), "Assign")
    expect(five.locator("li")).to_have_count(5)
    for name in ("tune 6", "live 6"):
        five.get_by_label(f"Select {name}").check()
    press(five, "Split off")
    expect(five.locator("li")).to_have_count(3)
    assert work_of("live 6") == work_of("tune 6") not in (None, "000005")
    assert "copy 5.mp3" in downloaded(page, "Export CSV").read_text()

    index(site.catalogue, put(tmp_path / "new.wav", 23))
    page.reload()
    expect(page.locator(".warning")).to_contain_text("The catalogue has changed since")
