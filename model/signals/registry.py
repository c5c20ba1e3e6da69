"""The signals that a model file may name, in the order in which they give evidence."""

from typing import Any

from model.signals.base import Signal
from model.signals.music.signal import Music
from model.signals.peaks.signal import Peaks
from model.signals.words.signal import Words

SIGNALS: list[type[Signal[Any]]] = [
    Music,
    Words,
    Peaks,
]
