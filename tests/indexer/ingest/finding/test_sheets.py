import shutil

import numpy as np
import pytest

from indexer.ingest.backfill import backfill
from indexer.playback import playable_track
from indexer.storage.features import delete_features
from model.runtime.progress import quietly
from model.synthetic.tunes import write_wav
from model.units import SAMPLE_RATE
from tests.support.library import column, edit, index, label, labelled, put, write_manifest
from tests.support.media import coded, notes, read, start_of
from tests.support.music import encode, matches, seconds, tune

SOUND = np.concatenate([notes(1, 5), notes(2, 6), notes(3, 4)])
TRACKS = [("Opener", "00:00:00"), ("Déjà vu", "00:05:00"), ("Last", "00:11:00")]
TITLES = {1: "Opener", 2: "Déjà vu", 3: "Last"}


def sheet(tracks=TRACKS, file="album.flac"):
    lines = ['PERFORMER "Studio band"', 'TITLE "One"', "REM DATE 1999", f'FILE "{file}" WAVE']
    for number, (title, start) in enumerate(tracks, 1):
        lines += [f"  TRACK {number:02} AUDIO", f'    TITLE "{title}"', f"    INDEX 01 {start}"]
    return "\n".join([*lines, ""])


@pytest.fixture
def image(tmp_path):
    (path := tmp_path / "music" / "album.flac").parent.mkdir()
    path.write_bytes(coded(SOUND, "flac", "flac", 22050))
    path.with_suffix(".cue").write_text(sheet())
    return path


def test_an_image_becomes_its_tracks_and_each_plays(empty, image):
    assert index(empty, image.parent).counts == {"added": 3}
    assert column(empty, "title") == TITLES
    assert column(empty, "duration_seconds") == pytest.approx({1: 5, 2: 6, 3: 4})
    for name, value in (("artist", "Studio band"), ("album", "One"), ("year", 1999)):
        assert set(column(empty, name).values()) == {value}
    for number, length in ((1, 5), (2, 6), (3, 4)):
        played = read(playable_track(empty, number).read_bytes())
        assert (played.seconds, start_of(notes(number, length), played)) == (length, 0)
    assert index(empty, image).counts == {"unchanged": 1}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("album.cue", sheet().replace("\n", "\r\n").encode("utf-8-sig")),
        ("ALBUM.CUE", sheet().replace("\n", "\r").encode("utf-16")),
        ("rip.cue", sheet(file="Album.WAV").encode()),
        ("rip.cue", sheet(file=r"C:\My rips\album.wav").encode()),
        ("album.flac.cue", sheet(file="CDImage.wav").encode()),
        ("album.cue", sheet().encode("cp1252")),
    ],
)
def test_sheets_are_read_as_rippers_write_them(empty, image, name, content):
    image.with_suffix(".cue").unlink()
    image.with_name(name).write_bytes(content)
    warnings = [problem.cause for problem in index(empty, image.parent).warnings]
    assert column(empty, "title") == TITLES
    assert ["Windows-1252" in text for text in warnings] == [True] * (b"\xe9j" in content)


def test_a_sheet_in_the_tags_counts_unless_the_file_was_cut_from_its_image(empty, tmp_path):
    for name, samples in (("album.flac", SOUND), ("cut.flac", notes(4, 9))):
        (tmp_path / name).write_bytes(coded(samples, "flac", "flac", tags={"CUESHEET": sheet()}))
        index(empty, tmp_path / name)
    assert column(empty, "title") == TITLES | {4: "cut"}


def test_one_sheet_describes_several_files(empty, image):
    put(image.with_name("bonus.wav"), 4)
    bonus = (
        'TRACK 04 AUDIO\nTITLE "Bonus"\nINDEX 00 00:14:00\nFILE "bonus.wav" WAVE\nINDEX 01 0:0:0'
    )
    image.with_suffix(".cue").write_text(sheet() + bonus)
    index(empty, image.parent)
    assert column(empty, "title") == TITLES | {4: "Bonus"}


def test_a_sheet_adds_no_file_to_a_run(empty, image, tmp_path):
    named = put(image.parent / "inner" / "a.wav", 4)
    for number, file in enumerate(["../album.flac", str(image)]):
        named.with_name(f"{number}.cue").write_text(sheet(file=file))

    summary = index(empty, named.parent, image.with_suffix(".cue"))

    assert column(empty, "title") == {1: "a"}
    assert "which is not beside it" in summary.warnings[0].cause
    assert [problem.cause for problem in summary.failures] == [
        "a cue sheet holds no sound; name its audio file or its folder"
    ]


def test_the_length_limit_holds_for_each_track(empty, image):
    empty.settings = empty.settings.model_copy(update={"max_duration_seconds": 5.5})
    put(image.with_name("long.wav"), 4, seconds=6)
    summary = index(empty, image.parent)
    assert column(empty, "title") == {1: "Opener", 2: "Last"}
    assert "track 2 of its cue sheet was left out: longer than" in summary.warnings[0].cause
    assert [problem.path.name for problem in summary.failures] == ["long.wav"]
    assert playable_track(empty, 2).exists()


def test_tracks_keep_their_identity_through_moves_and_edits(empty, image):
    index(empty, image.parent)
    label(empty, 2, 3)
    edit(empty, 3, title="Edited")
    moved = image.parent.rename(image.parent.with_name("moved"))
    edited = [("First", "00:00:00"), ("Second", "00:05:00"), ("Third", "00:11:30")]
    (moved / "album.cue").write_text(sheet(edited))

    assert index(empty, moved, prune=True).counts == {"known": 1, "replaced": 2}
    assert column(empty, "title") == {1: "First", 2: "Second", 3: "Edited"}
    assert column(empty, "duration_seconds") == pytest.approx({1: 5, 2: 6.4, 3: 3.6})
    assert labelled(empty) == {(2, 3)}

    halved = [*edited[:1], ("A", "00:05:00"), ("B", "00:08:15"), edited[2]]
    (moved / "album.cue").write_text(sheet(halved))
    assert index(empty, moved, prune=True).removed == 1
    assert column(empty, "title") == {1: "First", 3: "Edited", 4: "A", 5: "B"}


@pytest.mark.parametrize("mishap", ["deleted", "renamed image", "faulty", "touched"])
def test_no_track_is_lost_with_its_sheet(empty, image, mishap):
    index(empty, image.parent)
    cue = image.with_suffix(".cue")
    {
        "deleted": cue.unlink,
        "renamed image": lambda: image.rename(image.with_name("other.flac")),
        "faulty": lambda: cue.write_text(sheet().replace("00:11:00", "00:02:00")),
        "touched": cue.touch,
    }[mishap]()

    summary = index(empty, image.parent, prune=True)

    assert column(empty, "title") == TITLES
    assert summary.counts["unchanged"] == (mishap == "touched")
    fault = "album.cue: track 3 does not start after the one before it"
    assert [problem.cause for problem in summary.failures] == [fault] * (mishap == "faulty")


def test_an_image_that_is_one_track_stays_beside_its_tracks(empty, image):
    cue = image.with_suffix(".cue")
    cue.unlink()
    index(empty, image.parent)
    edit(empty, 1, work_id="W")
    cue.write_text(sheet())

    assert index(empty, image.parent, prune=True).counts == {"added": 3}
    shutil.move(image.parent, moved := image.parent.with_name("moved"))
    assert index(empty, moved, prune=True).removed == 0
    assert column(empty, "work_id") == {1: "W", 2: None, 3: None, 4: None}
    assert read(playable_track(empty, 1).read_bytes()).seconds == 15


def test_a_manifest_gives_an_images_tracks_only_what_they_can_share(empty, image):
    manifest = write_manifest(image.with_name("m.csv"), "title,artist", "album.flac,All,Band")
    (warning,) = index(empty, manifest=manifest).warnings
    assert warning.cause == "the manifest's title cannot hold for all its tracks"
    assert (column(empty, "title"), set(column(empty, "artist").values())) == (TITLES, {"Band"})


def test_songs_of_an_image_are_found_and_survive_repair_and_another_rip(empty, tmp_path):
    songs = [seconds(tune(number).samples, 0, 25) for number in (1, 2)]
    path = write_wav(tmp_path / "m" / "album.wav", np.concatenate(songs))
    path.with_suffix(".cue").write_text(sheet([("A", "00:00:00"), ("B", "00:25:00")]))
    index(empty, path.parent)
    with empty.database.writing() as session:
        for track_id in (1, 2):
            delete_features(session, track_id)

    assert backfill(empty, empty.models.active().recogniser, quietly) == set()
    assert [matches(empty, song) for song in songs] == [[1], [2]]

    encode(path, np.concatenate([np.zeros(SAMPLE_RATE // 10), *songs]), "flac", container="flac")
    assert index(empty, path.parent, prune=True).counts == {"replaced": 2}
    assert [matches(empty, song) for song in songs] == [[1], [2]]
