import datetime as dt
import os
import sys
from pathlib import Path

import pytest

import samesong
from tests.support.music import COVERED
from tests.support.service import post_file, run

SCRIPT = """
import samesong
print("started")
catalogue = samesong.open()
print(catalogue.identify({cover!r}).candidates[0].track.filename)
"""


def test_answers_are_those_of_the_http_api(client, cover, music):
    options = {"limit": 2, "min_confidence": 0.5, "path": True}
    files = {"a": cover.read_bytes(), "b": (music / f"tune {COVERED}.wav").read_bytes()}
    with samesong.open() as catalogue, cover.open("rb") as file:
        pairs = [
            (
                catalogue.identify(file, **options),
                post_file(client, "/identify", cover, params=options),
            ),
            (catalogue.versions(1, limit=3), client.get("/tracks/1/versions?limit=3")),
            (catalogue.compare(*files.values()), client.post("/compare", files=files)),
            (scan := catalogue.scan(cover, date="2027-01-02"), client.get(f"/scans/{scan.id}")),
        ]
    for answer, response in pairs:
        assert answer.model_dump(mode="json") == response.json()
    assert (scan.date, scan.matches[0].track.id) == (dt.date(2027, 1, 2), COVERED)


def test_from_an_empty_folder_to_a_report(settings, music, cover, tmp_path):
    (music / "empty.mp3").touch()
    (music / "m.csv").write_text(f"path,work_id,Label\ntune {COVERED}.wav,007,Own\n")
    with samesong.open(str(tmp_path / "own")) as catalogue:
        indexed = catalogue.index(str(music), manifest=music / "m.csv")
        catalogue.scan(cover)
        catalogue.report(tmp_path / "report.csv")
    assert (indexed.added, [Path(f.path).name for f in indexed.failures]) == (6, ["empty.mp3"])
    assert "'Label'" in indexed.notes[0]
    assert "007" in (tmp_path / "report.csv").read_text()
    assert (tmp_path / "own").is_dir() and not settings.data_dir.exists()


def test_mistakes_are_named(settings, cover):
    with samesong.open() as catalogue:
        with pytest.raises(samesong.AudioError, match=r"gone\.mp3: cannot be read"):
            catalogue.identify("gone.mp3")
        with pytest.raises(samesong.NotFoundError, match="no track 9"):
            catalogue.versions(9)
        with pytest.raises(samesong.SamesongError, match="min_confidence 80"):
            catalogue.identify(cover, min_confidence=80)
        with pytest.raises(samesong.SamesongError, match="date 'soon'"):
            catalogue.scan(cover, date="soon")


@pytest.mark.parametrize("way", ["app.py", "-"], ids=["a script called app.py", "typed in"])
def test_a_program_needs_no_main_guard_and_need_not_close(catalogue, cover, tmp_path, way):
    (tmp_path / "app.py").write_text(script := SCRIPT.format(cover=str(cover)))
    (tmp_path / "model.py").write_text("raise SystemExit('this is not our package')")
    environment = os.environ | {"PYTHONPATH": str(Path(samesong.__file__).parent)}
    done = run(sys.executable, way, input=script, cwd=tmp_path, env=environment)
    assert (done.stdout.split("\n"), done.stderr) == (["started", f"tune {COVERED}.wav", ""], "")
