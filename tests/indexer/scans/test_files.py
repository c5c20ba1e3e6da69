import datetime as dt
import json
import os
import shutil

import numpy as np
import pytest
from scipy.signal import correlate
from sqlalchemy import delete, func, select

from indexer.scans import keeping
from indexer.scans.files import scan_file, scan_files
from indexer.scans.keeping import Filing, recheck_all
from indexer.scans.records import ALWAYS, list_scans, read_record
from indexer.scans.stored_features import listening_bytes
from indexer.storage.tables.scans import Find, Scan, ScanFeature
from model.audio.listening import LISTENING_COPY
from model.units import SAMPLE_RATE
from tests.support.music import ABSENT, index_folder, samples_of, tune, tune_file
from tests.support.scans import DAY, programme
from tests.support.service import samesong, started, wait_for


def listed(catalogue):
    with catalogue.database.reading() as session:
        return [(s.scan.name, s.match_count) for s in list_scans(session, "", ALWAYS, None, 0)[0]]


def states(catalogue, files, **filing):
    return [outcome.state for outcome in scan_files(catalogue, files, Filing(**filing))]


def played(catalogue, scan_id):
    with catalogue.database.reading() as session:
        return [f.found_track.track_id for f in read_record(session, scan_id).finds if f.counts]


def test_known_audio_is_skipped_and_unchanged_files_are_not_decoded(
    catalogue, tmp_path, monkeypatch
):
    first, broken = programme(tmp_path / "a.wav", 1), tmp_path / "broken.mp3"
    broken.write_text("no sound")
    os.utime(first, (0, dt.datetime(2026, 12, 24, 23, 59).timestamp()))
    copy = shutil.copy(first, tmp_path / "copy.wav")
    files = [first, copy, broken, tmp_path / "missing.wav"]
    assert states(catalogue, files) == ["scanned", "skipped", "failed", "failed"]

    with monkeypatch.context() as patch:
        patch.setattr(catalogue.decoders, "decode", lambda *_: pytest.fail("decoded again"))
        assert states(catalogue, [first, copy]) == ["skipped", "skipped"]
        assert scan_file(catalogue, copy).scan.date == dt.date(2026, 12, 24)

    assert states(catalogue, [first, copy], date=DAY, repeat=True) == ["scanned", "skipped"]
    assert states(catalogue, [programme(copy, 2)], date=dt.date(2000, 1, 1)) == ["scanned"]
    assert listed(catalogue) == [("a.wav", 1), ("a.wav", 1), ("copy.wav", 1)]


def test_a_scan_that_is_not_kept_leaves_nothing(catalogue, tmp_path):
    record = scan_file(catalogue, programme(tmp_path / "a.wav", 2), keep=False)
    assert [find.found_track.track.title for find in record.finds] == ["tune 2"]
    with catalogue.database.reading() as session:
        counts = [session.scalar(select(func.count()).select_from(t)) for t in (Scan, Find)]
    assert counts == [0, 0]


def test_scans_are_checked_again_without_their_files(catalogue, music, tmp_path):
    scan_id = scan_file(catalogue, path := programme(tmp_path / "a.wav", 1, ABSENT)).scan.id
    path.unlink()
    assert (played(catalogue, scan_id), recheck_all(catalogue, ALWAYS)) == ([1], 0)
    tune_file(music / "new.wav", ABSENT)
    index_folder(catalogue, music)
    assert (recheck_all(catalogue, ALWAYS), played(catalogue, scan_id)) == (1, [1, 7])

    with catalogue.database.writing() as session:  # as if a new model needed other features
        session.execute(delete(ScanFeature).where(ScanFeature.kind != LISTENING_COPY))
    keeping.recheck(catalogue, scan_id)
    assert played(catalogue, scan_id) == [1, 7]


def test_one_known_file_is_answered_from_todays_catalogue(catalogue, music, tmp_path):
    before = scan_file(catalogue, path := programme(tmp_path / "a.wav", ABSENT))
    tune_file(music / "new.wav", ABSENT)
    index_folder(catalogue, music)
    after = scan_file(catalogue, path)
    assert (before.match_count, after.match_count, after.scan.id) == (0, 1, before.scan.id)


def test_the_listening_copy_is_small_and_in_time(catalogue, tmp_path):
    scan = scan_file(catalogue, programme(tmp_path / "a.wav", 1)).scan
    copy = b"".join(listening_bytes(catalogue.database, scan.id, 0, 1 << 22))
    heard, original = samples_of(copy), tune(1).samples
    assert len(copy) / scan.duration_seconds < 3100
    assert abs(len(heard) - len(original)) < SAMPLE_RATE / 5
    lag = np.argmax(correlate(heard, original)) - len(original) + 1
    assert 0 <= lag < SAMPLE_RATE / 10
    assert np.corrcoef(heard[lag : lag + len(original)], original)[0, 1] > 0.9


def test_a_killed_folder_scan_loses_and_doubles_nothing(catalogue, tmp_path):
    folder = tmp_path / "programmes"
    for number in range(1, 6):
        programme(folder / f"{number}.wav", number)
    with started("scan", folder):
        wait_for(lambda: listed(catalogue), 0.02)
    (folder / "6.wav").write_text("no sound")

    done = samesong("scan", folder, "--json", status=1)

    assert done.stderr.endswith("skipped, 1 failed\n")
    *lines, failure = map(json.loads, done.stdout.splitlines())
    assert [[m["track"]["id"] for m in line["matches"]] for line in lines] == [
        [1],
        [2],
        [3],
        [4],
        [5],
    ]
    assert "6.wav" in failure["detail"]
    assert " 0 skipped" not in done.stderr
    assert sorted(listed(catalogue)) == [(f"{number}.wav", 1) for number in range(1, 6)]
