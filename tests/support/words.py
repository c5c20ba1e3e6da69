"""Songs with words, spoken on the beat by espeak-ng, and a words model with a tiny encoder."""

import shutil
import subprocess
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import soxr
import torch

from model.signals.words.network import WordsNetwork
from model.signals.words.settings import FrameSettings
from model.signals.words.signal import Words
from model.synthetic.compose import compose
from model.synthetic.instruments import formula_band
from model.synthetic.perform import Reading, perform
from model.synthetic.song import chord
from model.units import SAMPLE_RATE

RIVER = """down by the river where the willows bend I left my shoes and walked without a friend
the water carried every word I said and morning found me with a clearer head so ring the bell
and let the ferry go there's more to leaving than you'll ever know"""
ENGINE = """my brother keeps an engine in the yard he says that fixing people is too hard with
copper wire and a cup of tea he builds a rocket just for you and me now count from ten and hold
your breath up tight we're flying over Mexico tonight"""
OTHER_LINES = """the baker rises long before the sun
she weighs the flour and warms the oven door
a yellow bus goes climbing up the hill
with sleepy children leaning on the glass
the postman whistles through a broken gate
while pigeons quarrel over crumbs of cheese
at noon the church clock strikes an extra chime
then everybody hurries home for lunch
a fisher mends his orange nets outside
his daughter paints a dragon on the boat
by evening rain has washed the market square
and lamps are shining in each little shop""".splitlines()
LOOP = [chord(0, "maj"), chord(7, "maj"), chord(9, "min"), chord(5, "maj")]
BEATS, ESPEAK_RATE = 56, 22050
# It takes everything for singing, since its frames' lengths mean nothing.
TINY = FrameSettings(width=64, layers=1, channels=32, playing_length=-1.0, singing_length=0.0)


def tiny_words():
    torch.manual_seed(0)
    network = WordsNetwork(TINY)
    for silenced in (network.whisper.embed_positions.weight, network.projection.frames.bias):
        torch.nn.init.zeros_(silenced)
    return Words(network)


def song(lyrics, voice="en-us", take=0, key=0, tempo=1.0, tune=None):
    """A word on each beat, over four chords in a loop, or else over the generated `tune`."""
    written = replace(compose(np.random.default_rng(tune or 0), BEATS), beats_per_minute=112)
    if tune is None:
        chords = np.array(LOOP)[np.arange(BEATS) // 4 % len(LOOP)]
        written = replace(written, chords=chords, melody=np.zeros((0, 4)), riff=np.zeros((0, 4)))
    played = perform(np.random.default_rng(take), written, formula_band(), Reading(key, tempo))
    samples = 0.05 * played.samples / played.samples.std()
    for word, seconds in zip(lyrics.split(), played.beat_seconds[2:], strict=False):
        sound, start = spoken(word, voice), int(seconds * SAMPLE_RATE)
        samples[start : start + len(sound)] += sound[: len(samples) - start]
    return samples


@cache
def spoken(text, voice):
    if not shutil.which("espeak-ng"):
        pytest.skip("espeak-ng is not installed")
    command = ["espeak-ng", "-v", voice, "-s", "140", "--stdout", text]
    wav = subprocess.run(command, capture_output=True, check=True).stdout
    samples = np.frombuffer(wav, np.int16, offset=44) / np.float32(32768)
    return soxr.resample(samples, ESPEAK_RATE, SAMPLE_RATE)
