import io
import zipfile

import numpy as np
import pytest

from model import checkpoints
from model.synthetic import scores
from model.synthetic.material import load_material, save_material
from model.synthetic.pairs import NO_MELODY, make_pair
from model.synthetic.song import LENGTH, PITCH, ROOT, START
from tests.support.service import samesong

LEAD_SHEET = """<score-partwise><part>
<measure><attributes><divisions>2</divisions><time><beats>3</beats></time></attributes>
  <note><pitch><step>G</step><octave>4</octave></pitch><duration>2</duration></note></measure>
{}</part></score-partwise>"""
BAR = """<measure>
  <harmony><root><root-step>B</root-step><root-alter>-1</root-alter></root><kind>minor</kind></harmony>
  <note><pitch><step>C</step><alter>1</alter><octave>5</octave></pitch><duration>3</duration></note>
  <note><pitch><step>C</step><alter>1</alter><octave>5</octave></pitch><duration>1</duration>
    <tie type="stop"/></note>
  <note><rest/><duration>2</duration></note></measure>"""


@pytest.fixture
def lead_sheet():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("song.xml", LEAD_SHEET.format(BAR * 16))
    (song,) = scores._openewld({"song.mxl": packed.getvalue()})
    return song


def test_a_lead_sheet_with_an_upbeat_and_a_tie(lead_sheet):
    assert lead_sheet.melody[:2, [START, LENGTH, PITCH]].tolist() == [[2, 1, 67], [3, 2, 73]]
    assert (lead_sheet.beats, lead_sheet.beats_per_bar) == (51, 3)
    assert lead_sheet.chords[3].tolist() == [10, 3, 7, 12, 0]


def test_a_chord_chart_with_repeats():
    chart = b"# metre: 4/4\n0.0\tA, | C:maj | A:min . F:maj G:7 | x6\n24.0\t| C:maj/3 |\n"
    (song,) = scores._billboard({"salami_chords.txt": chart})
    assert song.chords[:9, ROOT].tolist() == [0, 0, 0, 0, 9, 9, 5, 7, 0]
    assert song.chords[-1].tolist() == [0, 4, 7, 12, 4]
    assert song.beats == 52


def test_material_survives_its_file(lead_sheet, tmp_path):
    save_material(tmp_path / "m", {"bass": np.ones((2, 18, 22050))}, {"openewld": [lead_sheet] * 2})
    material = load_material(tmp_path / "m")
    assert np.array_equal(material.scores["openewld"][1].melody, lead_sheet.melody)
    assert len(material.band["bass"]) == len(load_material(None).band["bass"]) + 2


def test_the_labels_of_a_pair_agree_once_key_and_time_are_allowed_for():
    agreement = []
    for seed in range(8):
        first, second = make_pair(np.random.default_rng(seed), load_material(None))
        shared = first["beat"] < second["beat"][-1]
        twin = np.searchsorted(second["beat"], first["beat"][shared])
        sung = first["melody"][shared].astype(int), second["melody"][twin].astype(int)
        both = (sung[0] != NO_MELODY) & (sung[1] != NO_MELODY)
        agreement += list(
            (sung[0] - sung[1] - first["key_shift"] + second["key_shift"])[both] % 12 == 0
        )
    assert np.mean(agreement) > 0.5


def test_the_seed_decides_the_weights(tmp_path):
    def trained(folder, seed, status=0):
        sizes = ["--pairs", 140, "--frame-steps", 2, "--segment-steps", 1]
        return samesong("train", "bundled", "--out", folder, "--seed", seed, *sizes, status=status)

    trained(tmp_path / "a", 1)
    trained(tmp_path / "b", 1)
    first, second = ((tmp_path / name / "model.safetensors").read_bytes() for name in "ab")
    assert first == second
    assert checkpoints.load(first).music.config() == checkpoints.load_bundled().music.config()
    assert "holds a run with another seed" in trained(tmp_path / "a", 2, status=1).stderr
