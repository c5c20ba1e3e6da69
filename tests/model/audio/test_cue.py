import pytest

from model.audio.cue import parse


def entries(text):
    return {
        name: [(*entry.span, entry.tags) for entry in sheet.entries]
        for name, sheet in parse(text).items()
    }


def test_a_pregap_belongs_to_the_track_before_and_data_to_none():
    text = """REM GENRE Rock
        file my album.wav WAVE
        TRACK 01 AUDIO
        TITLE "The "Real" One"
        ISRC 000000000000
        INDEX 00 00:00:00
        INDEX 01 00:00:32
        track\t02 audio
        TITLE Unquoted words
        ISRC ZZXXX9900001
        PREGAP 00:02:00
        INDEX 00 101:58:00
        INDEX 01 102:00:15
        INDEX 02 103:00:00
        TRACK 03 MODE2/2352
        TITLE "Data"
        INDEX 01 00:00:00"""
    assert entries(text) == {
        "my album.wav": [
            (427, 6120200, {"title": 'The "Real" One'}),
            (6120200, None, {"title": "Unquoted words", "isrc": "ZZXXX9900001"}),
        ]
    }


def test_a_long_stretch_before_the_first_track_is_a_hidden_one():
    text = 'FILE "a" WAVE\nTRACK 01 AUDIO\nINDEX 01 02:00:00\nTRACK 02 AUDIO\nINDEX 01 03:00:00'
    assert [start for start, *_ in entries(text)["a"]] == [0, 120000, 180000]


@pytest.mark.parametrize("line", ["", "INDEX 01 soon", "INDEX 01 03:00"])
def test_a_track_without_a_time_is_a_fault(line):
    text = f'FILE "a" WAVE\nTRACK 01 AUDIO\nINDEX 01 00:00:00\nTRACK 02 AUDIO\n{line}'
    assert parse(text)["a"].fault == "track 2 has no INDEX 01 of the form mm:ss:ff"
