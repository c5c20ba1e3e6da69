import numpy as np
import pytest
import soxr

from indexer.scans.scan import scan
from indexer.scans.timeline import recording_search
from indexer.scans.timeline.plays import Play
from indexer.scans.timeline.sound import Sound
from indexer.scans.timeline.versions import settle_versions
from indexer.storage.tables.tracks import Track
from model.signals.music.stored_cqt import CQT
from model.synthetic.non_music import speech
from model.synthetic.perform import Reading
from model.synthetic.tunes import write_wav
from model.units import SAMPLE_RATE
from tests.support.music import ABSENT, as_audio, index_folder, seconds, tune
from tests.support.scans import play


def cover_of(number):
    return tune(number, Reading(number - 3, 0.9), take=2).samples


def piece(number, start, end):
    return seconds(tune(number).samples, start, end)


def talk(length_seconds):
    return 0.2 * speech(np.random.default_rng(0), length_seconds * SAMPLE_RATE)


def scanned(catalogue, *parts):
    """The timeline of the parts, played one after another, and the seconds between them."""
    edges = np.cumsum([0, *map(len, parts)]) / SAMPLE_RATE
    return scan(catalogue, as_audio(np.concatenate(parts)).features), edges


def tracks(timeline):
    return [match.track.id for match in timeline.matches]


def spans(timeline):
    found = [match.verdict.alignment for match in timeline.matches]
    return np.array([(one.query_start_seconds, one.query_end_seconds) for one in found])


def spans_of(edges, *parts):
    return np.array([edges[part : part + 2] for part in parts])


def test_a_concert_becomes_a_timeline(catalogue):
    parts = [cover_of(4), cover_of(1), cover_of(ABSENT), tune(2).samples, talk(25), cover_of(4)]
    timeline, edges = scanned(catalogue, talk(25), *parts)

    assert tracks(timeline) == [4, 1, 2, 4]
    assert [match.verdict.relation for match in timeline.matches].index("same_recording") == 2
    assert spans(timeline) == pytest.approx(spans_of(edges, 1, 2, 4, 6), abs=2)


def test_a_medley_of_short_pieces(catalogue):
    timeline, edges = scanned(catalogue, *(seconds(cover_of(n), 5, 40) for n in (5, 3, 6)))
    assert tracks(timeline) == [5, 3, 6]
    assert spans(timeline) == pytest.approx(spans_of(edges, 0, 1, 2), abs=1.5)


def test_a_cover_keeps_the_sound_at_its_edges_that_the_track_lacks(catalogue, tmp_path):
    write_wav(tmp_path / "more" / "middle.wav", piece(ABSENT, 15, 70))
    index_folder(catalogue, tmp_path / "more")
    timeline, edges = scanned(catalogue, talk(12), seconds(cover_of(ABSENT), 0, 85), talk(12))
    assert tracks(timeline) == [7]
    assert spans(timeline) == pytest.approx(spans_of(edges, 1), abs=1)
    assert 0.5 < timeline.matches[0].verdict.edge_confidence <= 1


def test_a_cover_that_is_played_twice_running_is_two_plays(catalogue):
    timeline, edges = scanned(catalogue, cover_of(4), cover_of(4))
    assert tracks(timeline) == [4, 4]
    assert spans(timeline) == pytest.approx(spans_of(edges, 0, 1), abs=2)


def test_a_weak_match_within_a_performance_does_not_split_it(catalogue):
    def matched(track_id, start, end, confidence):
        _, verdict = play(track_id, start, end, "version", confidence)
        return Play(Track(id=track_id, duration_seconds=90), verdict, verdict.passages)

    recogniser, audio = catalogue.models.active().recogniser, as_audio(cover_of(4))
    recogniser.encode([features := dict(audio.features)])
    found = [matched(4, 5, 35, 0.99), matched(1, 38, 52, 0.9), matched(4, 55, 85, 0.99)]
    (only,) = settle_versions(found, [], Sound.of(recogniser, features), audio.duration_seconds)
    assert only.span == pytest.approx((0, audio.duration_seconds), abs=1.5)


def test_a_programme_is_timed_to_the_second(catalogue):
    faster = soxr.resample(piece(2, 20, 32), 1.08 * SAMPLE_RATE, SAMPLE_RATE)
    talked_over = piece(5, 10, 22) / 2 + talk(12)
    silence = np.zeros(6 * SAMPLE_RATE, np.float32)
    parts = [talk(9), piece(1, 10, 18), faster, piece(ABSENT, 10, 22), talked_over, silence]
    timeline, edges = scanned(catalogue, *parts)

    assert tracks(timeline) == [1, 2, 5]
    assert spans(timeline) == pytest.approx(spans_of(edges, 1, 2, 4), abs=1)
    assert [gap.kind for gap in timeline.gaps] == ["speech", "music", "silence"]
    sped = timeline.matches[1].verdict
    assert sped.passages == (sped.alignment,)
    assert sped.alignment.tempo_ratio == pytest.approx(1.08, abs=0.005)
    assert sped.query_share == pytest.approx(12 / 1.08 / edges[-1], abs=0.02)


@pytest.mark.parametrize("between", ["speech", "unknown", "known"])
@pytest.mark.parametrize("relation", ["same_recording", "version"])
def test_nothing_is_joined_across_other_sound(catalogue, relation, between):
    """The song goes on after it as if it had been playing all along."""
    sung = cover_of if relation == "version" else lambda number: tune(number).samples
    other = {"speech": talk(20), "unknown": sung(ABSENT), "known": sung(1)}[between]
    song = sung(4)
    timeline, edges = scanned(
        catalogue, seconds(song, 0, 25), seconds(other, 0, 20), seconds(song, 45, 99)
    )

    parts = (0, 1, 2) if between == "known" else (0, 2)
    assert tracks(timeline) == [(4, 1, 4)[part] for part in parts]
    assert {match.verdict.relation for match in timeline.matches} == {relation}
    assert spans(timeline) == pytest.approx(spans_of(edges, *parts), abs=1.5)


@pytest.mark.parametrize("is_cut", [False, True])
def test_a_tracks_silent_ends_count_only_if_they_are_played(catalogue, tmp_path, is_cut):
    song = piece(ABSENT, 10, 30)
    padded = np.pad(song, round(2.5 * SAMPLE_RATE))
    write_wav(tmp_path / "more" / "padded.wav", padded)
    index_folder(catalogue, tmp_path / "more")
    timeline, edges = scanned(catalogue, talk(9), song if is_cut else padded, talk(9))
    assert spans(timeline) == pytest.approx(spans_of(edges, 1), abs=0.7)


def test_a_crossfade_overlaps(catalogue):
    fade = np.linspace(0, 1, 6 * SAMPLE_RATE, dtype=np.float32)
    both = piece(1, 20, 26) * fade[::-1] + piece(2, 10, 16) * fade
    timeline, _ = scanned(catalogue, piece(1, 10, 20), both, piece(2, 16, 26))
    assert tracks(timeline) == [1, 2]
    (start, fades_out), (fades_in, end) = spans(timeline)
    assert (start, end) == pytest.approx((0, 26), abs=0.5)
    assert 9.5 < fades_in < fades_out - 2 < 14.5


def test_a_mash_up_has_both_songs(catalogue):
    timeline, _ = scanned(catalogue, piece(1, 10, 30) + piece(2, 10, 30))
    assert sorted(tracks(timeline)) == [1, 2]


def test_an_edit_is_one_play_and_a_restart_another(catalogue):
    timeline, _ = scanned(catalogue, piece(1, 2, 14), piece(1, 33, 45), piece(1, 2, 14))
    assert spans(timeline) == pytest.approx(np.array([(0, 24), (24, 36)]), abs=1)
    starts = [passage.track_start_seconds for passage in timeline.matches[0].verdict.passages]
    assert starts == pytest.approx([2, 33], abs=1)


def test_copies_of_a_recording_make_one_row(catalogue, tmp_path):
    write_wav(tmp_path / "more" / "excerpt.wav", piece(1, 15, 30))
    write_wav(tmp_path / "more" / "quieter.wav", tune(1).samples / 2)
    index_folder(catalogue, tmp_path / "more")
    timeline, _ = scanned(catalogue, piece(1, 5, 40))
    assert tracks(timeline) == [1]


def test_a_play_is_whole_across_the_parts_of_a_long_scan(catalogue, monkeypatch):
    monkeypatch.setattr(recording_search, "PART_SECONDS", 30)
    timeline, _ = scanned(catalogue, talk(10), piece(2, 0, 45), talk(10))
    assert spans(timeline) == pytest.approx(np.array([(10, 55)]), abs=1)
    assert len(timeline.matches[0].verdict.passages) == 1


def test_a_scan_that_has_only_the_cqt(catalogue):
    features = as_audio(np.concatenate([tune(2).samples, cover_of(1)])).features
    matches = scan(catalogue, {CQT: features[CQT]}).matches
    found = [(match.track.id, match.verdict.relation) for match in matches]
    assert found == [(2, "same_recording"), (1, "version")]


@pytest.mark.parametrize("length_seconds", [3, 200])
def test_silence_has_no_matches(catalogue, length_seconds):
    timeline, _ = scanned(catalogue, np.zeros(length_seconds * SAMPLE_RATE, np.float32))
    assert timeline.matches == timeline.doubtful == []
    assert [gap.kind for gap in timeline.gaps] == ["silence"]
