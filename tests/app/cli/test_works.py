import csv
import json

import pytest
from typer.testing import CliRunner

from app.cli.main import cli
from indexer.works.groups import find_groups
from model.errors import SamesongError
from tests.support.music import COVERED, index_folder


def call(*arguments):
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout.strip()


def rows(*arguments):
    return list(csv.DictReader(call(*arguments).splitlines()))


def test_a_manifests_works_are_listed_edited_and_exported(catalogue, music, tmp_path):
    (music / "m.csv").write_text(
        "path,ISWC,Work Title,Composer,Label\n"
        "tune 1.wav,T-000.000.001-0,Été,Ann,Own\ntune 2.wav,T0000000010,,,\n"
    )
    call("index", "--manifest", music / "m.csv")
    (work,) = rows("works", "list", "ete")
    assert list(work.values()) == ["T0000000010", "Été", "T-000.000.001-0", "Ann", "2"]
    assert [(row["track_id"], row["Label"]) for row in rows("tracks", "own")] == [("1", "Own")]

    assert call("works", "add", "007", "--title", "Song", "--field", "Share=a=b") == "007"
    call("works", "assign", "007", 3)
    call("works", "edit", "007", "--title", "")
    call("works", "merge", "007", "T0000000010")
    call("index", "--manifest", music / "m.csv")
    shown = json.loads(call("works", "show", "007"))
    assert (shown["title"], shown["fields"]) == ("Été", {"Share": "a=b"})
    assert [track["id"] for track in shown["tracks"]] == [1, 2, 3]
    with pytest.raises(SamesongError, match="NAME=TEXT"):
        call("works", "edit", "007", "--field", "Share")

    call("works", "delete", "007")
    call("works", "list", "--out", tmp_path / "works.csv")
    assert (tmp_path / "works.csv").read_text() == "work_id,work_title,iswc,writers,track_count\n"


def test_groups_are_accepted_and_split(catalogue, cover):
    index_folder(catalogue, cover)
    find_groups(catalogue)
    assert call("works", "accept", 7, 1, "--work", "W") == "W"
    alone = call("works", "split", 1)
    works = {int(row["track_id"]): row["work_id"] for row in rows("tracks") if row["work_id"]}
    assert works == {1: alone, COVERED: "W", 7: "W"}
    assert alone != "W"
