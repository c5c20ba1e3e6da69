"""What is kept of a decoded file: its features, its tags and its identity."""

from dataclasses import dataclass, field
from typing import BinaryIO, Self

from model.arrays import Floats
from model.audio.reading.stream import Sound, open_sound
from model.features import Extractors, Features, extract
from model.units import SAMPLE_RATE


@dataclass(frozen=True)
class Audio:
    features: Features
    duration_seconds: float
    tags: dict[str, str] = field(default_factory=dict)  # lower-case names
    digest: str = ""  # of the coded sound alone, so it survives moving and re-tagging
    warnings: list[str] = field(default_factory=list)
    codec: str | None = None
    bit_rate: int | None = None  # bits a second
    parts: tuple["Audio", ...] = ()  # the tracks of an album image, which has no features itself

    @classmethod
    def of(cls, samples: Floats, extractors: Extractors) -> Self:
        """From mono samples at `SAMPLE_RATE`."""
        return cls(extract([samples], extractors), len(samples) / SAMPLE_RATE)

    @classmethod
    def of_sound(cls, sound: Sound, features: Features, tags: dict[str, str]) -> Self:
        """From a sound that has been read to its end."""
        facts = sound.seconds, tags, sound.hash.hexdigest(), sound.warnings()
        return cls(features, *facts, sound.codec, sound.bit_rate)


def decode(file: BinaryIO, max_seconds: float, extractors: Extractors) -> Audio:
    """Holds half a minute of samples at most, however long the recording is."""
    with open_sound(file, max_seconds) as sound:
        return Audio.of_sound(sound, extract(sound.samples(), extractors), sound.tags())
