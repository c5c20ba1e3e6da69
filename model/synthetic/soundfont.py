"""Record the instruments of a General MIDI SoundFont, note by note, with FluidSynth."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import mido
import numpy as np
import soxr

from model.arrays import Floats
from model.errors import SamesongError
from model.synthetic.instruments import SAMPLED_PITCHES, TONE_RATE, TONE_SECONDS
from model.units import SAMPLE_RATE

# General MIDI programs, counted from 0.
PROGRAMS = {
    "bass": [32, 33, 34, 35, 36, 38, 39],
    "chords": [0, 1, 2, 3, 4, 5, 6, 7, 24, 25, 26, 27, 28, 29, 30, 46, 90, 105],
    "pad": [16, 17, 18, 19, 21, 48, 49, 50, 52, 53, 61, 62, 89],
    "lead": [0, 11, 22, 25, 27, 29, 30, 40, 56, 65, 66, 73, 80, 81],
    "drums": [0, 8, 16, 24, 25, 32, 40],
}
DRUM_CHANNEL = 9
DRUM_KEYS = [36, 38, 42, 46, 51, 49, 43, 48]  # in the order of `parts`
SLOT_SECONDS = TONE_SECONDS + 0.5
TICKS_PER_SECOND = 960  # at the default tempo and resolution
ALL_SOUND_OFF = 120


def record_band(soundfont: Path) -> dict[str, Floats]:
    """For each role, recordings at `SAMPLE_RATE` that peak at 1: (instruments, keys, samples)."""
    if not shutil.which("fluidsynth"):
        raise SamesongError("the fluidsynth program is needed to read a SoundFont; install it")
    return {
        role: np.stack([_record(soundfont, program, role == "drums") for program in programs])
        for role, programs in PROGRAMS.items()
    }


def _record(soundfont: Path, program: int, drums: bool) -> Floats:
    channel, keys = (DRUM_CHANNEL, DRUM_KEYS) if drums else (0, SAMPLED_PITCHES.tolist())
    track = mido.MidiTrack([mido.Message("program_change", channel=channel, program=program)])
    slot_ticks = int(SLOT_SECONDS * TICKS_PER_SECOND)
    for key in keys:
        track.append(mido.Message("note_on", channel=channel, note=key, velocity=100))
        track.append(
            mido.Message("control_change", channel=channel, control=ALL_SOUND_OFF, time=slot_ticks)
        )
    with tempfile.TemporaryDirectory() as folder:
        score, sound = Path(folder, "notes.mid"), Path(folder, "notes.raw")
        mido.MidiFile(tracks=[track]).save(score)
        options = f"-niq -R0 -C0 -r{TONE_RATE} -Traw -Ofloat -o synth.dynamic-sample-loading=1"
        command = [
            "fluidsynth",
            *options.split(),
            "-F",
            str(sound),
            str(soundfont.resolve()),
            str(score),
        ]
        subprocess.run(command, check=True, capture_output=True)
        stereo = np.fromfile(sound, np.float32).reshape(-1, 2)
    mono = soxr.resample(stereo.mean(1), TONE_RATE, SAMPLE_RATE)
    # Starting a little late leaves out the end of the note before.
    starts = ((np.arange(len(keys)) * SLOT_SECONDS + 0.006) * SAMPLE_RATE).astype(int)
    tones = mono[starts[:, None] + np.arange(int(TONE_SECONDS * SAMPLE_RATE))]
    return tones / (abs(tones).max(axis=1, keepdims=True) + 1e-6)
