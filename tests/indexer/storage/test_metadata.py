import pytest

from indexer.storage.metadata import fold


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("Bjørk", "bjork"),
        ("ŁÓDŹ", "lodz"),
        ("Barış İçin", "baris icin"),  # noqa: RUF001
        ("Đorđe", "dorde"),
        ("Ænima Ǽ", "aenima ae"),
        ("Cœur", "coeur"),
        ("Þú Guð", "thu gud"),
        ("Straße", "strasse"),
        ("Don\u2019t", "don't"),
        ("Don\u00b4t", "dont"),
        ("Don't", "don\u2019t"),
        ("Don't", "dont"),
        ("\u201cA\u2013B\u201d", '"a-b"'),
        ("ПЕСНЯ 歌", "песня 歌"),
    ],
)
def test_a_name_is_found_as_people_type_it(stored, typed):
    assert fold(stored) == fold(typed)


def test_other_scripts_are_kept():
    assert fold("Песня 歌 Ø") == "песня 歌 o"
