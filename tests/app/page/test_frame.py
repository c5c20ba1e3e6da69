"""What holds for the page as a whole: keys, layout, the API's viewer, and the demo."""

import subprocess
from itertools import pairwise

from playwright.sync_api import expect

from tests.app.page.browsing import cells, choose, follow, playing, press, unlock, visit
from tests.support.library import index, put
from tests.support.service import ADMIN, post_file, server_here, started

VIEWS = ("Identify", "Scans", "Review", "Report", "Catalogue", "Works", "Groups", "Admin")


def test_a_wrong_admin_token_leaves_the_key(page, empty, tmp_path):
    index(empty, put(tmp_path / "only.wav", 1))
    with server_here(empty, api_key="reader") as client:
        page.goto(f"{client.base_url}#/catalogue")
        unlock(page, "reader")
        expect(page.locator("tbody a")).to_have_text(["only"])
        choose(page, tmp_path / "only.wav")
        unlock(page, "wrong")
        expect(page.locator("dialog")).to_contain_text("not accepted")
        page.keyboard.press("Escape")

        follow(page, "only")
        press(page, "Play only")
        playing(page, "blob:")


def test_a_waiting_scan_can_be_cancelled(page, empty, tmp_path):
    with server_here(empty) as client:  # which has no worker
        post_file(client, "/scans", put(tmp_path / "late.wav", 1), headers=ADMIN)
        page.goto(f"{client.base_url}#/scans")
        press(page, "Cancel")
        unlock(page)
        expect(cells(page).last).to_have_text("Cancelled")


def test_large_text_on_a_phone_wraps(page, site):
    page.set_viewport_size({"width": 390, "height": 800})
    visit(page, site, "identify")
    page.evaluate("document.documentElement.style.fontSize = '24px'")
    for view in VIEWS:
        follow(page.locator("nav"), view)
        expect(page).to_have_title(f"{view} · samesong")
        expect(page.locator("main .card:visible").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, view
    boxes = [link.bounding_box() for link in page.locator("nav a").all()]
    for left, right in pairwise(boxes):
        assert right["y"] > left["y"] or right["x"] > left["x"] + left["width"] + 12


def test_the_page_and_the_viewer_work_under_a_path_prefix(page, site):
    prefixed, outside = f"{site.url}music/", []

    def proxy(route):
        if not route.request.url.startswith(prefixed):
            outside.append(route.request.url)
        route.continue_(url=route.request.url.replace(prefixed, site.url))

    page.route("**/*", proxy)
    page.goto(f"{prefixed}#/works/000001")
    expect(page.locator("h1")).to_have_text("Song 1")
    page.goto(f"{prefixed}docs")
    health = page.locator(".opblock", has=page.locator("[data-path='/health']"))
    health.locator(".opblock-summary-control").click()
    press(health, "Try it out")
    press(health, "Execute")
    expect(health.locator(".live-responses-table")).to_contain_text('"ok"')
    assert outside == []


def test_the_demo_ends_on_the_page_with_every_view_filled(page):
    with started("demo", "--port", 0, stdout=subprocess.PIPE, text=True) as demo:
        page.goto(next(line for line in demo.stdout if "http://" in line).split()[3])
        press(page, "cover.wav")
        expect(page.locator(".verdict h2")).to_have_text("A version of “Tune 4”")
        follow(page, "Report")
        expect(page.locator("tbody a")).to_have_text(["Tune 5", "Tune 8"])
        follow(page, "Groups")
        expect(page.locator(".group h2")).to_have_text(["Tune 1 Suggested", "Tune 7 Suggested"])
        follow(page, "Scans")
        press(page, "concert.wav")
        expect(page.locator(".lane.finds button")).to_have_text(["Tune 9", "Tune 2", "Tune 6"])
        demo.terminate()
        assert demo.wait() == 0
