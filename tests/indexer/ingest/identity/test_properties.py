"""Seeded random changes to a folder, against a model of what the user has given to which audio."""

import os
import random
import shutil
from contextlib import suppress
from itertools import count

import pytest

from model.runtime import batching
from tests.support.library import (
    edit,
    index,
    label,
    labelled,
    put,
    upload,
    write_manifest,
)
from tests.support.media import read
from tests.support.music import all_tracks

STEPS = 60
NAMES = [f"{folder}/{number}.wav" for folder in "ab" for number in range(4)]


class Library:
    """A sound is a recording's number and a gain, which makes another rip of it."""

    def __init__(self, catalogue, root, seed):
        self.catalogue, self.root, self.chance = catalogue, root, random.Random(seed)
        self.numbers = count(1)
        self.files, self.sounds = {}, {}  # the sound at each path, and of each digest
        self.tracks, self.uploaded = {}, set()  # the sound of each id, as last seen
        self.given, self.labels = {}, set()  # work and external id, and pairs, by id
        self.manifest, self.highest = None, 0
        for folder in "ab":
            (root / folder).mkdir(parents=True)
            (root / folder / "cover.jpg").touch()  # or it may be taken for an unmounted drive

    def path(self):
        return self.root / self.chance.choice(NAMES)

    def file(self):
        return self.chance.choice(sorted(self.files))

    def put(self, path, sound):
        """All files have one size and time, so that only their content tells them apart."""
        os.utime(put(path, *sound), ns=(0, 0))
        self.sounds[read(path.read_bytes()).digest] = sound
        return sound

    def write(self):
        path = self.path()
        self.files[path] = self.put(path, (next(self.numbers), 1.0))

    def rip_again(self):
        number, gain = self.files[path := self.file()]
        self.files[path] = self.put(path, (number, 0.9 * gain))

    def rename(self):
        source, target = self.file(), self.path()
        self.files[source.replace(target)] = self.files.pop(source)

    def swap(self):
        first, second = self.file(), self.file()
        if first != second:
            spare = first.replace(self.root / "spare")
            second.replace(first)
            spare.replace(second)
            self.files[first], self.files[second] = self.files[second], self.files[first]

    def copy(self):
        if (source := self.file()) != (target := self.path()):
            self.files[shutil.copy2(source, target)] = self.files[source]

    def delete(self):
        (path := self.file()).unlink()
        del self.files[path]

    def upload(self):
        path = self.file()
        if self.chance.random() < 0.3:
            self.put(path := self.root.parent / "upload.wav", (next(self.numbers), 1.0))
        self.uploaded.add(upload(self.catalogue, path).id)
        self.check()

    def describe(self):
        if len(self.tracks) > 1:
            first, second = sorted(self.chance.sample(sorted(self.tracks), 2))
            label(self.catalogue, first, second)
            self.labels.add((first, second))
            edit(self.catalogue, first, work_id=(work := f"edited {next(self.numbers)}"))
            self.given[first] = work, self.given.get(first, (None, None))[1]

    def list_in_manifest(self):
        """It names all copies of a sound, which thus stay one track."""
        sound, name = self.files[self.file()], f"listed {next(self.numbers)}"
        rows = [f"{path},{name},{name}" for path, own in self.files.items() if own == sound]
        self.manifest = write_manifest(self.root / "m.csv", "work_id,external_id", *rows)
        os.utime(self.manifest, ns=(0, 0))  # however coarse the clock, later changes are later
        index(self.catalogue, self.root, manifest=self.manifest)
        tracks = all_tracks(self.catalogue).values()
        (track,) = (t for t in tracks if self.sounds[t.audio_digest] == sound)
        self.given[track.id] = name, name
        self.check(is_whole=True)

    def index(self):
        index(self.catalogue, self.root, manifest=self.manifest)
        self.check(is_whole=True)

    def index_part(self):
        index(self.catalogue, self.file().parent)
        self.check()

    def index_and_stop(self):
        def report(progress, last=self.chance.randint(1, 3)):  # noqa: B008
            if progress.done == last:
                raise KeyboardInterrupt

        with suppress(KeyboardInterrupt):
            index(self.catalogue, self.root, report=report)
        self.check(is_whole=True, is_finished=False)

    def prune(self):
        index(self.catalogue, self.root, prune=True)
        self.check(is_whole=True, is_pruned=True)

    def check(self, is_whole=False, is_finished=True, is_pruned=False):
        tracks = all_tracks(self.catalogue)
        now = {track.id: self.sounds[track.audio_digest] for track in tracks.values()}
        present = set(self.files.values())
        for track_id, sound in self.tracks.items():
            if track_id not in now:
                assert is_pruned and sound not in present and track_id not in self.uploaded
            elif now[track_id] != sound:
                assert now[track_id][0] == sound[0] and track_id not in self.uploaded
                assert not (is_whole and sound in present)
        assert all(track_id > self.highest for track_id in now.keys() - self.tracks.keys())
        for track in tracks.values():
            assert (track.work_id, track.external_id) == self.given.get(track.id, (None, None))
        assert labelled(self.catalogue) == {pair for pair in self.labels if now.keys() >= set(pair)}
        assert len(set(now.values())) == len(now)
        if is_whole and is_finished:
            assert present <= set(now.values())
        if is_pruned:
            assert all(now[track_id] in present for track_id in now.keys() - self.uploaded)
        self.tracks, self.highest = now, max([self.highest, *now])


CHANGES = ["write", "rip_again", "rename", "rename", "swap", "copy", "delete", "upload", "describe"]
RUNS = ["index", "index_part", "index_and_stop", "list_in_manifest", "prune"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "4"))))
def test_ids_works_and_labels_stay_on_their_audio(empty, tmp_path, monkeypatch, seed):
    monkeypatch.setitem(batching.BATCH_COLUMNS, "cpu", 1)
    library = Library(empty, tmp_path / "music", seed)
    for _ in range(STEPS):
        while len(library.files) < 3:
            library.write()
        getattr(library, library.chance.choice(2 * CHANGES + RUNS))()
    library.prune()
