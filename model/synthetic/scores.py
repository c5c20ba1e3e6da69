"""Read three public collections of scores, from their archives, as songs."""

import io
import re
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

import mido
import numpy as np

from model.synthetic.song import LENGTH, QUALITIES, Song, chord, notes

LETTERS = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
DEGREES = {"2": 2, "b3": 3, "3": 4, "4": 5, "5": 7, "6": 9, "b7": 10, "7": 11}
CHORD_LABEL = re.compile(r"([A-G])([b#]?):(\w*)[^/]*(?:/(\w+))?")
# Chord names that `QUALITIES` lacks, in Harte's notation and in MusicXML's.
SIMILAR_QUALITIES = {
    "7": ["9", "11", "13", "dominant", "dominant-ninth", "dominant-11th", "dominant-13th"],
    "min": ["minor", "minmaj7"],
    "min7": ["min9", "min11", "min13", "minor-seventh", "minor-ninth", "minor-11th"],
    "maj7": ["maj9", "maj13", "major-seventh", "major-ninth"],
    "maj6": ["major-sixth"],
    "min6": ["minor-sixth"],
    "dim": ["dim7", "diminished", "diminished-seventh"],
    "hdim7": ["half-diminished"],
    "aug": ["augmented", "augmented-seventh", "augmented-ninth"],
    "sus4": ["suspended-fourth"],
    "5": ["1", "power"],
}
QUALITY_OF = {name: name for name in QUALITIES} | {
    name: quality for quality, names in SIMILAR_QUALITIES.items() for name in names
}
FEWEST_BEATS = 48

Chord = tuple[int, ...]


def read_scores(folder: Path) -> dict[str, list[Song]]:
    """The songs of each collection's `.tar.xz` archive in the folder."""
    readers = {"pop909": _pop909, "openewld": _openewld, "mcgill-billboard": _billboard}
    return {
        name: [song for files in _folders(folder / f"{name}.tar.xz") for song in read(files)]
        for name, read in readers.items()
    }


def _folders(archive: Path) -> list[dict[str, bytes]]:
    folders: dict[PurePosixPath, dict[str, bytes]] = defaultdict(dict)
    with tarfile.open(archive) as tar:
        for member in tar:
            if file := tar.extractfile(member):
                path = PurePosixPath(member.name)
                folders[path.parent][path.name] = file.read()
    return [folders[name] for name in sorted(folders)]


def _song(
    melody: list[list[float]], chords: list[Chord | None], bar: int, tempo: float
) -> list[Song]:
    """The song, unless it is too short. A beat without a chord keeps the one before."""
    current = next((found for found in chords if found), None)
    if current is None or len(chords) < FEWEST_BEATS:
        return []
    filled = np.array([current := found or current for found in chords])
    tune = notes(*np.array(melody).reshape(-1, 3).T)
    return [Song(tune[tune[:, LENGTH] > 0], filled, bar, float(np.clip(tempo, 60, 190)))]


def _labelled_chord(label: str) -> Chord | None:
    if not (match := CHORD_LABEL.match(label)):
        return None
    letter, accidental, quality, bass = match.groups()
    root = LETTERS[letter] + {"#": 1, "b": -1, "": 0}[accidental]
    return chord(root, QUALITY_OF.get(quality, "maj"), DEGREES.get(bass, 0))


def _pop909(files: dict[str, bytes]) -> list[Song]:
    if "beat_midi.txt" not in files:
        return []
    table = np.loadtxt(io.BytesIO(files["beat_midi.txt"]))
    beat_seconds = table[table[:, 2].argmax() :, 0]
    spans = [line.split() for line in files["chord_midi.txt"].decode().splitlines()]
    sounding = np.searchsorted([float(span[0]) for span in spans], beat_seconds + 0.05) - 1
    chords = [_labelled_chord(spans[index][2]) for index in sounding]

    midi = mido.MidiFile(file=io.BytesIO(next(files[n] for n in files if n.endswith(".mid"))))
    midi.tracks = [track for track in midi.tracks if track.name not in ("BRIDGE", "PIANO")]
    onsets, pitches, seconds = [], [], 0.0
    for message in midi:
        seconds += message.time
        if message.type == "note_on" and message.velocity:
            onsets.append(seconds)
            pitches.append(message.note)
    starts = np.interp(onsets, beat_seconds, np.arange(len(beat_seconds)))
    # The files are played on a keyboard, detached; a singer would hold each note to the next.
    lengths = np.minimum(np.diff(starts, append=starts[-1] + 2), 2)
    melody = np.stack([starts, lengths, pitches], axis=1).tolist()
    return _song(melody, chords, 4, 60 / float(np.median(np.diff(beat_seconds))))


def _openewld(files: dict[str, bytes]) -> Iterator[Song]:
    for name in sorted(name for name in files if name.endswith(".mxl")):
        with zipfile.ZipFile(io.BytesIO(files[name])) as packed:
            sheet = next(n for n in packed.namelist() if not n.startswith("META-INF"))
            yield from _lead_sheet(ElementTree.fromstring(packed.read(sheet)))


def _lead_sheet(score: ElementTree.Element) -> list[Song]:
    ticks_per_beat = float(score.findtext(".//divisions", "1"))
    bar = 3 if int(score.findtext(".//time/beats", "4")) % 3 == 0 else 4
    melody: list[list[float]] = []
    changes: dict[int, Chord] = {}
    beat = 0.0
    for index, measure in enumerate(score.iterfind("part[1]/measure")):
        if index == 0:  # an upbeat ends where the first full bar begins
            beat = -sum(float(d.text or 0) for d in measure.iter("duration")) / ticks_per_beat % bar
        for element in measure:
            beats = float(element.findtext("duration", "0")) / ticks_per_beat
            if element.find("root") is not None:
                quality = QUALITY_OF.get(element.findtext("kind", ""), "maj")
                changes[round(beat)] = chord(_spelled(element, "root/root-"), quality)
            elif element.tag == "backup":
                break  # a second voice follows
            elif element.tag == "note" and element.find("chord") is None:
                if element.find("tie[@type='stop']") is not None and melody:
                    melody[-1][LENGTH] += beats
                elif octave := element.findtext("pitch/octave"):
                    melody.append(
                        [beat, beats, _spelled(element, "pitch/") + 12 * int(octave) + 12]
                    )
                beat += beats
    return _song(melody, [changes.get(index) for index in range(int(beat))], bar, 120)


def _spelled(element: ElementTree.Element, prefix: str) -> int:
    step, alter = element.findtext(f"{prefix}step", "C"), element.findtext(f"{prefix}alter", "0")
    return LETTERS[step] + int(float(alter))


def _billboard(files: dict[str, bytes]) -> list[Song]:
    text = files.get("salami_chords.txt", b"").decode()
    bar = 3 if "metre: 3/4" in text else 4
    chords: list[Chord | None] = []
    seconds = 0.0
    for seconds_text, bars, repeats in re.findall(
        r"^([\d.]+)\t[^|\n]*\|(.*)\|(?: x(\d+))?", text, re.M
    ):
        seconds = float(seconds_text)
        line = [
            labels for part in bars.split("|") if (labels := re.findall(r"(?<!\S)[^(\s]\S*", part))
        ]
        for labels in line * int(repeats or 1):
            chords += [_labelled_chord(labels[beat * len(labels) // bar]) for beat in range(bar)]
    return _song([], chords, bar, 60 * len(chords) / max(seconds, 1))
