import pytest

from indexer.ingest.finding.discovery import discover
from indexer.ingest.manifests.reader import read_manifest
from indexer.storage.settings import Settings


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [folder / name for name in names]


def test_bins_and_snapshots_are_passed_over(tmp_path):
    folders = (
        "#recycle|#Recycle|@Recycle|.recycle|$RECYCLE.BIN|$Recycle.Bin|RECYCLER/S-1-5-21-7-1003"
        "|.Trashes|.Trash-1000|Network Trash Folder|#snapshot|.snapshot|~snapshot|.snapshots"
        "|@Recently-Snapshot|@GMT-2026.01.31-12.00.00|.zfs/snapshot/daily|.stversions|@eaDir"
        "|System Volume Information|.@__thumb|__MACOSX|Recycled|.local/share/Trash/files"
    )
    touch(tmp_path, *(f"share/{folder}/gone.flac" for folder in folders.split("|")))
    touch(tmp_path, "share/Recycled/INFO2", "share/.local/share/Trash/info/gone.flac.trashinfo")
    touch(tmp_path, "share/._kept.flac", "share/.trashed-1700000000-gone.flac")
    kept = touch(tmp_path, "share/kept.flac")
    assert list(discover([tmp_path]).labels) == kept
    assert len(discover([tmp_path / "share/#recycle"]).labels) == 1


def test_albums_named_like_a_bin_are_found(tmp_path):
    albums = (
        "Trash|Recycler|RECYCLER|Recycled|Recycle Bin|Snapshot|#1 Record|#recycled beats|Playback"
        "|.Trashcan Days|...And More|@ Home|Lost + Found|Trashbox"
    )
    files = touch(tmp_path, *(f"{album}/01.flac" for album in albums.split("|")))
    assert set(discover([tmp_path]).labels) == set(files)


def test_suffixes_of_recorders_cameras_and_discs(tmp_path):
    media = touch(tmp_path, "a.ts", "b.MTS", "c.m2ts", "d.VOB", "e.mxf", "f.dff", "g.rm", "h.3ga")
    touch(tmp_path, "cover.jpg", "list.m3u", ".DS_Store", "1.xyz", "2.XYZ", "a.mp3.part")
    found = discover([tmp_path])
    assert list(found.labels) == media
    assert ": .xyz (2), .part (1);" in found.notes()[0]
    assert discover([tmp_path / "1.xyz"]).labels == {tmp_path / "1.xyz": {}}


def test_data_folders_are_passed_over(tmp_path):
    ours, another = Settings(data_dir=tmp_path / "ours"), Settings(data_dir=tmp_path / "another")
    touch(
        tmp_path, "ours/runs/a.wav", ours.playback_path("a" * 64), another.playback_path("b" * 64)
    )
    (tmp_path / "link").symlink_to(ours.data_dir)
    song = touch(tmp_path, "song.mp3")
    assert list(discover([tmp_path], data_dir=ours.data_dir).labels) == song


def test_music_that_shares_the_data_folder_is_found(tmp_path):
    touch(tmp_path, Settings(data_dir=tmp_path).playback_path("a" * 64))
    songs = touch(tmp_path, "music/a.mp3", "z.mp3")
    assert list(discover([tmp_path], data_dir=tmp_path).labels) == songs


@pytest.mark.parametrize("written", ["link/cd/x.mp3", "../elsewhere/cd/x.mp3"])
def test_a_manifest_labels_a_file_behind_a_link(tmp_path, written):
    _, manifest = touch(tmp_path, "elsewhere/cd/x.mp3", "music/m.csv")
    (tmp_path / "music/link").symlink_to(tmp_path / "elsewhere")
    manifest.write_text(f"path,title\n{written},First Light\nmissing.mp3,Other\n")
    found = discover([manifest.parent], works_from_folders=True)
    found.add(read_manifest(manifest).labels)
    assert found.labels == {
        tmp_path / "music/link/cd/x.mp3": {"work_id": "link", "title": "First Light"},
        tmp_path / "music/missing.mp3": {"title": "Other"},
    }
