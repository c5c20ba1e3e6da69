from unicodedata import normalize

import pytest

from indexer.ingest.manifests.reader import read_manifest
from model.errors import SamesongError

CLEAN = 'path,external_id,title,year\nrock/a.mp3,007,"Été, encore",1999\nb.mp3,008,,\n'


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "My catalogue,,,\n\n" + CLEAN + ",,,\n\n",
        "Path;External ID;TITLE;Year;\nrock\\a.mp3;007;Été, encore;1999;\n;;;;\nb.mp3;008\n",
        "sep=;\nyear;title;external-id;path\n1999;Été, encore;007;./rock/a.mp3\n;;008;b.mp3",
        "path\texternal_id\ttitle\tyear\nrock/a.mp3\t007\tÉté, encore\t1999.0\nb.mp3\t008\t\t\n",
        '"path", "external_id", "title", "year"\n rock/a.mp3 , 007, "Été, encore", 1999\nb.mp3,008',
        CLEAN + CLEAN,
        CLEAN.replace(" ", "\xa0"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_manifest_as_people_save_it(tmp_path, text, encoding):
    (tmp_path / "m.csv").write_bytes(text.encode(encoding))
    assert read_manifest(tmp_path / "m.csv").labels == {
        tmp_path / "rock/a.mp3": {"external_id": "007", "title": "Été, encore", "year": 1999},
        tmp_path / "b.mp3": {"external_id": "008"},
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"file,title\na.mp3,x\n", "no header row with a column named path"),
        (b"path,year\na.mp3,1999\nb.mp3,soon\n", "row 3: year 'soon'"),
        (b"path,title\n,x\n", "row 2: the path is empty"),
        (b"path,title\na.mp3,Hello, Goodbye\n", "row 2: more cells than columns"),
        (b'path,title\na.mp3,"Hello\nb.mp3,x\n', "quotation mark"),
        (b"path,title\na.mp3,x\na.mp3,y\n", "row 3: a.mp3 is listed above"),
        (b"path,work_id,iswc\na,W,T0000000010\nb,W,T0000000021\n", "row 3: .* another ISWC"),
        (b"path,notes\na.mp3," + b"x" * 20_001, "row 2: fields notes 'xxx"),
        (b"path,title,Title\n", "row 1: the column title stands twice"),
        ("path,title\na.mp3,Été\n".encode("cp1252"), "row 2: .* save it as UTF-8"),
        (b"PK\x03\x04\x14\x00\xff", "a workbook; save its sheet as CSV"),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    (tmp_path / "m.csv").write_bytes(content)
    with pytest.raises(SamesongError, match=message):
        read_manifest(tmp_path / "m.csv")


def read(tmp_path, text):
    (tmp_path / "m.csv").write_text(text)
    manifest = read_manifest(tmp_path / "m.csv")
    return list(manifest.labels.values()), manifest.notes


def test_other_columns_are_kept_and_reported(tmp_path):
    labels, (note,) = read(
        tmp_path, "path,titel,Cat. No,,Label,Label,fields\na.mp3,x,007,y,A,B,z\n"
    )
    names = ["titel", "Cat. No", "column 4", "Label", "fields"]
    values = ["x", "007", "y", "A; B", "z"]
    assert labels == [{f"fields.{name}": text for name, text in zip(names, values, strict=True)}]
    assert "'titel', 'Cat. No', 'Label'" in note


@pytest.mark.parametrize(
    "text",
    [
        "path,work_title,iswc,writers\na.mp3,Song,T0000000010,Ann; Bo",
        'Path;Work Title;ISWC Code;Writer(s)\na.mp3;Song;T0000000010;"Ann; Bo"',
        "path,Composition,Work ISWC,Songwriter 1,Songwriter 2\na.mp3,Song,T0000000010,Ann,Bo",
        "path,work,ISWC,Writer\na.mp3,Song,T0000000010,Ann\na.mp3,Song,T0000000010,Bo",
    ],
)
def test_a_works_columns_have_their_usual_names(tmp_path, text):
    expected = {"work_title": "Song", "iswc": "T0000000010", "writers": "Ann; Bo"}
    assert read(tmp_path, text) == ([expected], [])


def test_roles_are_writers_and_are_kept(tmp_path):
    (labels,), _ = read(tmp_path, "path,Composer,Lyricist\na.mp3,Ann,Bo\n")
    assert labels == {"writers": "Ann; Bo", "fields.Composer": "Ann", "fields.Lyricist": "Bo"}


def test_the_rows_of_a_work_complete_each_other(tmp_path):
    text = "path,work_id,work_title,iswc,writers\na,W,Song,,Ann\nb,W,Lied,T0000000010,Bo\n"
    (first, second), (note,) = read(tmp_path, text)
    assert list(first.values()) == ["W", "Song", "Ann; Bo", "T0000000010"]
    assert first == second
    assert "row 3 gives the work 'W' a second title" in note


@pytest.mark.parametrize(
    ("on_disk", "written"),
    [("NFD NFD", "NFC"), ("NFC NFC", "NFD"), ("NFC NFD", "NFC"), ("NFD NFC", "NFD")],
)
@pytest.mark.parametrize("path", ["Été/Déjà vu 한.flac", "Été\\Déjà vu 한.flac"])
def test_accents_may_be_composed_or_not(tmp_path, on_disk, written, path):
    file = tmp_path.joinpath(
        *map(normalize, on_disk.split(), ["Été", "Déjà vu 한.flac"], strict=True)
    )
    file.parent.mkdir()
    file.touch()
    (tmp_path / "m.csv").write_bytes(normalize(written, f"path,work_id\n{path},W-17\n").encode())
    assert read_manifest(tmp_path / "m.csv").labels == {file: {"work_id": "W-17"}}


def test_names_that_differ_only_in_form_or_case_stay_apart(tmp_path):
    names = [normalize("NFC", "é.mp3"), normalize("NFD", "é.mp3"), "a.mp3"]
    for name in names:
        (tmp_path / name).touch()
    if len(list(tmp_path.iterdir())) < len(names) or (tmp_path / "A.mp3").exists():
        pytest.skip("this disk does not tell them apart")
    names.append("A.mp3")
    rows = "".join(f"{name},{number}\n" for number, name in enumerate(names))
    (tmp_path / "m.csv").write_bytes(f"path,external_id\n{rows}".encode())
    assert list(read_manifest(tmp_path / "m.csv").labels) == [tmp_path / name for name in names]


def test_a_row_with_only_an_iswc_gets_the_id_that_another_row_gives(tmp_path):
    labels, _ = read(tmp_path, "path,work_id,iswc\na,,T0000000010\nb,W,T-000.000.001-0\n")
    assert [row["work_id"] for row in labels] == ["W", "W"]
