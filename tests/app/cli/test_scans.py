import csv
import json

import pytest
from typer.testing import CliRunner

from app.cli.main import cli
from model.errors import SamesongError
from tests.support.scans import add_tracks, keep, play, programme, spans
from tests.support.service import ADMIN, post_file


def said(*arguments):
    done = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def test_kept_scans_are_listed_edited_and_reviewed(empty):
    add_tracks(empty, {"work_id": "A", "title": "[bold]x"}, {"work_id": "B"})
    short = keep(empty, play(1, 0, 100), play(1, 200, 300, None, 0.6))[:8]

    said("scans", "edit", short, "--name", "Late [red]show", "--date", "2026-02-28")
    assert f"{short}  2026-02-28  Late [red]show" in said("scans", "list", "late")
    assert said("scans", "list", "--since", "2026-03-01") == "no scans\n"
    assert "[bold]x" in said("review", "list", "--scan", short)
    said("review", "confirm", 2, "--work", "B", "--start", 190)
    said("review", "reject", 1)
    assert spans(json.loads(said("scans", "show", short, "--json"))["matches"]) == [(1, 190, 300)]
    assert "x, as B" in said("scans", "show", short)
    said("review", "undo", 2)
    assert [find["id"] for find in json.loads(said("review", "list", "--json"))["items"]] == [2]

    said("review", "add", short, "--track", 2, "--start", 400, "--end", 450)
    assert spans(json.loads(said("scans", "show", short, "--json"))["matches"]) == [(2, 400, 450)]

    with pytest.raises(SamesongError, match="start_seconds"):
        said("review", "confirm", 2, "--start", "nan")
    with pytest.raises(SamesongError, match="no scan"):
        said("scans", "delete", short, "%")
    assert said("scans", "delete", short) == "1 deleted\n"


def test_a_folder_is_scanned_and_a_cancelled_upload_is_taken_up(client, tmp_path):
    folder = tmp_path / "programmes"
    upload = post_file(client, "/scans", programme(folder / "a.wav", 1), headers=ADMIN).json()
    programme(folder / "b.wav", 2)
    assert said("scans", "cancel", upload["id"]) == "cancelled a.wav\n"

    rows = csv.DictReader(said("scan", folder, "--csv").splitlines())

    played = [(row["file"][-5:], row["title"]) for row in rows if row["kind"] == "match"]
    assert played == [("a.wav", "tune 1"), ("b.wav", "tune 2")]
    assert said("scan", folder) == "0 scanned, 2 skipped, 0 failed\n"
    assert 'TITLE "tune 2"' in said("scan", folder / "b.wav", "--cue")
    client.delete("/tracks/6", headers=ADMIN)
    assert [said("scans", "recheck") for _ in range(2)] == [
        "2 checked again\n",
        "0 checked again\n",
    ]
    assert client.get("/report").json()["plays"] == 2
