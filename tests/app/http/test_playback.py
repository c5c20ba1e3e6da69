import shutil

from indexer import playback
from tests.support.music import ABSENT, COVERED, decoded, encode, index_folder, tune, tune_file
from tests.support.service import ADMIN, post_file


def test_any_format_streams_as_flac_with_ranges(client, catalogue, tmp_path):
    index_folder(catalogue, encode(tmp_path / "a.wma", tune(ABSENT).samples, "wmav2"))
    whole = client.get("/tracks/7/audio")
    part = client.get("/tracks/7/audio", headers={"Range": "bytes=1000-1999"})
    assert (whole.headers["content-type"], part.status_code) == ("audio/flac", 206)
    assert part.content == whole.content[1000:2000]
    assert (
        abs(
            decoded(whole.content).duration_seconds
            - client.get("/tracks/7").json()["duration_seconds"]
        )
        < 0.1
    )
    assert "wma" not in str(whole.headers)


def test_a_track_whose_file_is_gone_or_swapped_matches_but_does_not_play(client, music, cover):
    client.get(f"/tracks/{COVERED}/audio")
    (music / f"tune {COVERED}.wav").unlink()
    tune_file(music / "tune 1.wav", ABSENT)
    for track_id in (COVERED, 1):
        response = client.get(f"/tracks/{track_id}/audio")
        assert response.status_code == 410
        assert "cannot be played" in response.json()["detail"]
    assert post_file(client, "/identify", cover).json()["candidates"][0]["track"]["id"] == COVERED


def test_an_upload_plays_and_leaves_with_its_track(client, settings, cover):
    post_file(client, "/tracks", cover, headers=ADMIN)
    assert client.get("/tracks/7/audio").content == post_file(client, "/playable", cover).content
    client.delete("/tracks/7", headers=ADMIN)
    assert [*settings.data_dir.glob("uploads/*"), *settings.data_dir.glob("playback/*")] == []


def test_a_copy_plays_when_the_first_file_is_gone(client, catalogue, music, tmp_path):
    shutil.move(music / "tune 2.wav", tmp_path / "moved.wav")
    index_folder(catalogue, tmp_path / "moved.wav")
    assert client.get("/tracks/2/audio").status_code == 200


def test_the_cache_is_bounded(client, settings, monkeypatch):
    monkeypatch.setattr(playback, "CACHE_BYTES", 1)
    assert [client.get(f"/tracks/{n}/audio").status_code for n in (1, 2, 3)] == [200] * 3
    assert len(list(settings.data_dir.glob("playback/*"))) == 1
