"""The readers and the catalogue against simple models of them, on seeded random inputs."""

import csv
import io
import json
import tempfile
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.catalogue import Catalogue
from indexer.check import check
from indexer.ingest.files.arrivals import arrival
from indexer.ingest.identity.store import store
from indexer.ingest.manifests.reader import read_manifest
from indexer.ingest.uploads import remove_track
from indexer.models.datasets import read_dataset
from indexer.search.queries import Options, identify
from indexer.storage.metadata import clean_text
from indexer.storage.settings import Settings
from model.errors import SamesongError
from tests.support.databases import fresh_database_url
from tests.support.music import all_tracks, as_audio, seconds, tend, tune

texts = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=12)
scraps = st.sampled_from(
    [*'path,title;\t"\r\n{}[]:1 ', "path", "year", "youtube_id", "\0", "\ufeff"]
)


@given(
    st.lists(st.tuples(texts, st.from_regex(r"0[0-9]{0,5}", fullmatch=True)), max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\ufeff", "My catalogue\n\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_a_manifest_reads_back_however_it_was_saved(rows, delimiter, ending, lead, quoting):
    rows = [(title.replace("\r", "\n"), number) for title, number in rows]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=ending, quoting=quoting)
    writer.writerows(
        [("Title", "PATH", "External ID"), *((t, f"{n}.mp3", i) for n, (t, i) in enumerate(rows))]
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "m.csv").write_bytes((lead + text.getvalue()).encode())
        labels = read_manifest(Path(folder, "m.csv")).labels
    found = [(path.name, said.get("title"), said["external_id"]) for path, said in labels.items()]
    assert found == [(f"{n}.mp3", clean_text(title), i) for n, (title, i) in enumerate(rows)]


@settings(max_examples=300)
@given(
    st.binary(max_size=60)
    | st.lists(scraps, max_size=30).map(lambda parts: "".join(parts).encode())
)
def test_any_bytes_are_read_or_refused_with_a_message(content):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "list.txt")
        path.write_bytes(content)
        for read, entries in ((read_manifest, "labels"), (read_dataset, "works")):
            with suppress(SamesongError):
                assert all(file.is_absolute() for file in getattr(read(path), entries))


@given(
    st.lists(st.integers(0, 5), min_size=1, max_size=8),
    st.sampled_from(["\t", ",", ";", " "]),
    st.booleans(),
)
def test_both_kinds_of_label_list_give_the_same_works(works, separator, header):
    with tempfile.TemporaryDirectory() as name:
        folder, cliques = Path(name).resolve(), {}
        for version, work in enumerate(works):
            (folder / f"{work}-{version}.mp3").touch()
            cliques.setdefault(work, []).append({"youtube_id": f"{work}-{version}"})
        rows = [("set_id", "ver_id")] * header + [(work, n) for n, work in enumerate(works)]
        (folder / "a.csv").write_text("".join(f"{a}{separator}{b}\r\n" for a, b in rows))
        (folder / "b.csv").write_text(
            "".join(f"{b},{a}\n" for a, b in [("Set_ID", "Ver_ID"), *rows[header:]])
        )
        (folder / "a.json").write_text(json.dumps(cliques), "utf-8-sig")
        expected = {folder / f"{work}-{n}.mp3": str(work) for n, work in enumerate(works)}
        for name in ("a.csv", "b.csv", "a.json"):
            assert read_dataset(folder / name).works == expected


@cache
def audio(number):
    return replace(as_audio(seconds(tune(number).samples, 0, 30)), digest=str(number))


steps = st.tuples(
    st.sampled_from(["add", "add", "delete", "search", "search", "reopen", "tend"]),
    st.integers(1, 4),
)


@settings(max_examples=15)
@given(st.lists(steps, min_size=10, max_size=30))
def test_any_sequence_of_changes_agrees_with_a_dictionary(sequence):
    with tempfile.TemporaryDirectory() as folder, fresh_database_url() as url:
        place = Settings(data_dir=folder, database_url=url)
        catalogue, ids, highest = Catalogue(place), {}, 0
        for action, number in sequence:
            if action == "add":
                ((track, outcome),) = store(catalogue, [arrival(audio(number), "a.wav", {})])
                assert (track.id == ids[number]) if number in ids else (track.id > highest)
                assert outcome == ("known" if number in ids else "added")
                ids[number], highest = track.id, max(highest, track.id)
            elif action == "delete" and number in ids:
                remove_track(catalogue, ids.pop(number))
            elif action == "reopen":
                catalogue.close()
                catalogue = Catalogue(place)
            elif action == "tend":
                tend(catalogue)
            else:
                found = identify(catalogue, audio(number), Options(10)).candidates
                assert {candidate.track.id for candidate in found} == set(ids.values())
                copies = [c.track.id for c in found if c.verdict.relation == "same_recording"]
                assert copies == ([ids[number]] if number in ids else [])
        with closing(catalogue):
            tend(catalogue)
            assert set(all_tracks(catalogue)) == set(ids.values())
            assert list(check(catalogue)) == []
