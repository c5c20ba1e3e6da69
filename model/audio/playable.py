"""Any sound as FLAC, which every browser plays, and seeks in to the sample."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import BinaryIO

import av

from model.audio.reading.mixing import MonoMixer, mono_frame
from model.audio.reading.stream import open_sound, sample_layout

RATE = 44100


def write_playable(
    file: BinaryIO, max_seconds: float, target: Path, span: tuple[float, float] | None = None
) -> str:
    """Write the sound, or that from the start to the end of `span` in seconds, with no tags.

    Its times are those of the analysis. Returns the digest of the whole file's sound.
    """
    with open_sound(file, max_seconds) as sound, av.open(str(target), "w", "flac") as output:
        stream = output.add_stream("flac", RATE, {"compression_level": "0"}, layout="stereo")
        assert isinstance(stream, av.AudioStream)
        stream.cctx.format = av.AudioFormat("s16")
        for frame in _within(_stereo(sound.blocks()), *span or (0, math.inf)):
            frame.pts = None
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
        return sound.hash.hexdigest()


def _stereo(blocks: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    for (rate, _, channel_count), alike in groupby(blocks, sample_layout):
        resampler = av.AudioResampler("s16", "stereo", RATE)
        narrow = _narrowed(alike, rate, channel_count)
        for block in chain(narrow, [None]):  # None draws out what the resampler still holds
            yield from resampler.resample(block)


def _narrowed(
    blocks: Iterable[av.AudioFrame], rate: int, channel_count: int
) -> Iterable[av.AudioFrame]:
    """FFmpeg knows how to fold down only the usual layouts."""
    if channel_count <= 8:
        return blocks
    pieces = MonoMixer(rate, channel_count, RATE).mixed(blocks)
    return (mono_frame(piece, RATE) for piece in pieces if len(piece))


def _within(frames: Iterable[av.AudioFrame], start: float, end: float) -> Iterator[av.AudioFrame]:
    """Takes every frame, since the digest needs them all."""
    position = 0
    for frame in frames:
        first = round(max(start * RATE - position, 0))
        last = round(min(end * RATE - position, frame.samples))
        position += frame.samples
        if last - first == frame.samples:
            yield frame
        elif first < last:
            interleaved = frame.to_ndarray()[:, 2 * first : 2 * last]
            part = av.AudioFrame.from_ndarray(interleaved, "s16", "stereo")
            part.sample_rate = RATE
            yield part
