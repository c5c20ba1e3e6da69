import re

from playwright.sync_api import expect

from indexer.models.activation import activate
from tests.app.page.browsing import named, press, visit
from tests.support.models import random_vinet


def test_estimate_retrain_roll_back_meanwhile_cancel_and_be_refused(page, site):
    def active():
        return page.locator("tr", has_text="Active").last

    before = site.client.get("/health").json()["model"]
    visit(page, site, "admin")
    dialog, newest = page.locator("dialog"), page.locator("article", has_text="Retraining").first
    page.get_by_label("Start from").select_option("vinet")
    press(page, "Retrain")
    expect(dialog).to_contain_text(re.compile(r"About [5-9]\.\d GB.*About \d+ .*meant for a GPU"))
    press(dialog, "Cancel")

    activate(site.catalogue, site.catalogue.models.add("other", random_vinet()).name)
    page.get_by_label("Start from").select_option("finetune")
    page.get_by_label("Epochs").fill("1000")
    named(page, "Retrain").dblclick()
    expect(dialog).to_contain_text("will not go live by itself: 2 test works are too few")
    named(dialog, "Start").dblclick()
    expect(newest.locator(".chart")).to_have_count(2)
    assert len(site.client.get("/admin/jobs?kind=retrain").json()["items"]) == 1

    press(page, "Roll back")
    expect(active()).to_contain_text(before)
    expect(newest).to_contain_text("running")
    press(newest, "Cancel")
    expect(newest).to_contain_text("cancelled")

    page.get_by_label("Epochs").fill("2")
    press(page, "Retrain")
    press(dialog, "Start")
    expect(newest).to_contain_text("did not go live: MAP")
    expect(newest.locator(".chart circle")).to_have_count(4)
    refused = page.locator("tr", has_text="Refused")
    expect(refused.get_by_role("button")).to_have_text("Activate anyway")
    expect(active()).to_contain_text(before)
