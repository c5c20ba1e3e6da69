import os

import pytest
from sqlalchemy import update

from indexer.ingest.backfill import backfill
from indexer.playback import playable_track
from indexer.storage.features import delete_features, read_features, write_features
from indexer.storage.tables.files import File
from indexer.storage.tables.tracks import Track
from model.runtime.progress import quietly
from model.signals.music.stored_cqt import CQT
from tests.indexer.ingest.finding.test_sheets import SOUND, TITLES, sheet
from tests.support.library import column, edit, index, put, upload
from tests.support.media import coded
from tests.support.music import lacking


@pytest.fixture
def opened(empty, monkeypatch):
    """The names of the files that are read again, which is done in this process."""
    names = []

    def run(task, path, *arguments):
        names.append(path.name)
        with path.open("rb") as file:
            return task(file, *arguments)

    monkeypatch.setattr(empty.decoders, "run", run)
    return names


def features(catalogue, track_id):
    with catalogue.database.reading() as session:
        return read_features(session, track_id, catalogue.models.active().recogniser.kinds)


def as_of_old(catalogue, track_id, cqt=None, **facts):
    """As an earlier release stored it: with no codec, no probe, and fewer features."""
    with catalogue.database.writing() as session:
        session.execute(update(Track).filter_by(id=track_id).values(codec=None, **facts))
        session.execute(update(File).filter_by(track_id=track_id).values(probe=None))
        delete_features(session, track_id)
        write_features(session, track_id, {CQT: cqt} if cqt else {}, [CQT])


def test_a_run_gives_missing_features_and_reads_no_useless_file_twice(empty, tmp_path, opened):
    paths = [put(tmp_path / "old" / f"{number}.wav", number) for number in (1, 2, 3, 4)]
    index(empty, tmp_path / "old")
    damaged = empty.settings.upload_path(upload(empty, put(tmp_path / "5.wav", 5)).audio_digest)
    for track_id in range(1, 6):
        as_of_old(empty, track_id)
    paths[1].unlink()
    put(paths[2], 9)
    status = paths[3].stat()
    for path in (paths[3], damaged):
        path.write_bytes(bytes(status.st_size))
        os.utime(path, ns=(0, status.st_mtime_ns))

    assert index(empty, paths[0]).completed == 1
    assert index(empty, paths[0], paths[3]).counts == {"unchanged": 2}
    assert sorted(opened) == sorted(["1.wav", "4.wav", damaged.name])
    assert (column(empty, "codec")[1], lacking(empty)) == ("pcm_s16le", 4)


def test_a_repair_also_reads_a_file_that_has_changed(empty, tmp_path, opened):
    index(empty, path := put(tmp_path / "a.wav", 1))
    as_of_old(empty, 1)
    os.utime(path, ns=(0, 0))
    assert backfill(empty, empty.models.active().recogniser, quietly) == set()


@pytest.mark.parametrize("source", [index, upload])
@pytest.mark.parametrize("misread", [{"audio_digest": "other"}, {"duration_seconds": 3.0}])
def test_a_misread_file_plays_and_mends_its_track(empty, tmp_path, opened, source, misread):
    source(empty, put(tmp_path / "a.wav", 1, seconds=6))
    edit(empty, 1, work_id="W")
    right, (digest,) = features(empty, 1), column(empty, "audio_digest").values()
    as_of_old(empty, 1, **misread)
    if source is upload:
        kept = empty.settings.upload_path
        kept(digest).rename(kept(misread.get("audio_digest", digest)))
    played = playable_track(empty, 1)

    assert index(empty, put(tmp_path / "b.wav", 2)).completed == 1

    assert column(empty, "work_id") == {1: "W", 2: None}
    assert (column(empty, "audio_digest")[1], column(empty, "duration_seconds")[1]) == (digest, 6)
    assert features(empty, 1)[CQT] == right[CQT]
    assert not played.exists()
    uploads = [path.name for path in empty.settings.data_dir.glob("uploads/*")]
    assert uploads == [digest] * (source is upload)


def test_old_files_of_one_size_and_time_are_not_taken_for_misread(empty, tmp_path, opened):
    first, second = put(tmp_path / "m" / "a.wav", 1), put(tmp_path / "m" / "b.wav", 2)
    for path in (first, second):
        os.utime(path, ns=(0, 0))
    index(empty, first.parent)
    digests = column(empty, "audio_digest")
    as_of_old(empty, 1)
    os.utime(put(first, 2), ns=(0, 0))

    assert index(empty, first.parent).completed == 0
    assert index(empty, first.parent).counts == {"unchanged": 1, "known": 1}
    assert column(empty, "audio_digest") == digests


def test_an_image_is_read_once_for_all_its_tracks(empty, tmp_path, opened):
    (path := tmp_path / "album.flac").write_bytes(coded(SOUND, "flac", "flac"))
    path.with_suffix(".cue").write_text(sheet())
    index(empty, path)
    before = [features(empty, track_id)[CQT] for track_id in TITLES]
    with empty.database.writing() as session:
        for track_id in TITLES:
            delete_features(session, track_id)

    assert (index(empty, path).completed, opened) == (3, ["album.flac"])
    assert [features(empty, track_id)[CQT] for track_id in TITLES] == before


def test_an_old_image_with_a_sheet_in_its_tags_gains_its_tracks(empty, tmp_path, opened):
    (path := tmp_path / "album.flac").write_bytes(coded(SOUND, "flac", "flac"))
    index(empty, path)
    path.write_bytes(coded(SOUND, "flac", "flac", tags={"CUESHEET": sheet()}))
    as_of_old(empty, 1)
    with empty.database.writing() as session:
        status = path.stat()
        session.execute(update(File).values(size=status.st_size, modified_ns=status.st_mtime_ns))

    index(empty, path)
    index(empty, path)

    assert list(column(empty, "title").values()) == ["album", *TITLES.values()]
