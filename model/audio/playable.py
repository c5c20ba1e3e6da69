"""Any sound as FLAC, which every browser plays, and seeks in to the sample."""

from itertools import chain, groupby
from pathlib import Path
from typing import BinaryIO

import av

from model.audio.stream import open_sound, sample_layout

RATE = 44100


def write_playable(file: BinaryIO, max_seconds: float, target: Path) -> str:
    """Returns the digest of the sound that was read. No tag is copied."""
    with open_sound(file, max_seconds) as sound, av.open(str(target), "w", "flac") as output:
        stream = output.add_stream("flac", RATE, {"compression_level": "0"}, layout="stereo")
        assert isinstance(stream, av.AudioStream)
        stream.format = av.AudioFormat("s16")
        for _, blocks in groupby(sound.blocks(), sample_layout):
            resampler = av.AudioResampler("s16", "stereo", RATE)
            for block in chain(blocks, [None]):  # None draws out what the resampler still holds
                for frame in resampler.resample(block):
                    frame.pts = None
                    output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
        return sound.hash.hexdigest()
