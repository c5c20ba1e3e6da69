"""What a user does on the page, and what they hear."""

from playwright.sync_api import expect

from tests.support.service import ADMIN_TOKEN, PATIENCE_SECONDS

PATIENCE_MILLISECONDS = PATIENCE_SECONDS * 400
HTML = '<img src=x onerror="window.ran=1"><b>Bold</b>'
# Audio elements are not in the document, so each is noted when it plays.
WATCH_AUDIO = """
window.sounds = new Set();
const play = HTMLMediaElement.prototype.play;
HTMLMediaElement.prototype.play = function () { sounds.add(this); return play.call(this); };
"""
_PLAYING = """([source, after]) => {
  const [sound, other] = [...sounds].filter((one) => !one.paused);
  return !other && sound?.src.includes(source) && sound.played.length
    && sound.currentTime > after && sound;
}"""


def visit(page, site, view, as_admin=True):
    if as_admin:
        page.add_init_script(f"sessionStorage.setItem('token', '{ADMIN_TOKEN}')")
    page.goto(f"{site.url}#/{view}")


def named(scope, name):
    return scope.get_by_role("button", name=name, exact=True).first


def press(scope, name):
    """By keyboard."""
    expect(named(scope, name)).to_be_enabled()
    named(scope, name).press("Enter")


def follow(scope, name):
    scope.get_by_role("link", name=name, exact=True).first.press("Enter")


def choose(page, *paths):
    page.locator("input[type=file]").set_input_files(paths)


def unlock(page, token=ADMIN_TOKEN):
    expect(page.locator("dialog input[type=password]")).to_be_focused()
    page.keyboard.type(token + "\n")


def playing(page, source, after=0):
    """The one audio element that plays, once it has passed `after` seconds."""
    return page.wait_for_function(_PLAYING, arg=[source, after], polling=50)


def cells(scope):
    return scope.locator("tbody td")


def downloaded(page, label):
    with page.expect_download() as download:
        press(page, label)
    return download.value.path()
