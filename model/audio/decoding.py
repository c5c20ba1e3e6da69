"""What is kept of a decoded file: its pooled CQT, its tags and its identity."""

from dataclasses import dataclass, field
from typing import BinaryIO, Self

from model.arrays import Floats
from model.audio.stream import open_sound
from model.signals.music.cqt import pooled_cqt, streamed_cqt
from model.signals.music.stored_cqt import pack, unpack
from model.units import SAMPLE_RATE


@dataclass(frozen=True)
class Audio:
    cqt: Floats  # (columns, 84) float32
    duration_seconds: float
    tags: dict[str, str] = field(default_factory=dict)  # lower-case names
    digest: str = ""  # of the coded sound alone, so it survives moving and re-tagging
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, samples: Floats) -> Self:
        """From mono samples at `SAMPLE_RATE`."""
        return cls(pooled_cqt(samples), len(samples) / SAMPLE_RATE)

    def stored_cqt(self) -> Floats:
        """The pooled CQT as it comes back from storage, so that a file and its track agree."""
        return unpack(pack(self.cqt))


def decode(file: BinaryIO, max_seconds: float) -> Audio:
    """Holds half a minute of samples at most, however long the recording is."""
    with open_sound(file, max_seconds) as sound:
        cqt = streamed_cqt(sound.samples())
        return Audio(cqt, sound.seconds, sound.tags(), sound.hash.hexdigest(), sound.warnings())
