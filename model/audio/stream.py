"""Read the sound and the tags of any common audio or video file, passing over damage."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import BinaryIO

import av
import numpy as np
import soxr

from model.arrays import Floats
from model.audio.tags import read_tags
from model.errors import AudioError, AudioTooLongError
from model.units import SAMPLE_RATE

# Only containers that hold their own sound. FFmpeg's playlist formats would open other files.
CONTAINERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,eac3,flac,flv,matroska,mov,mp3,mpc,mpc8,mpeg,"
    "mpegts,ogg,tak,tta,w64,wav,wv"
)
# Samples gathered before any conversion, so that Python's cost per call does not count.
BLOCK_SAMPLES = 1 << 16
# Headers round and pad; a file is called cut off only when more than this is missing.
MISSING_SECONDS = 2.0
SHORTEST_SECONDS = 3
LOWEST_RATE = 2000
# Some containers have no length, and FFmpeg guesses one from the first packets' bit rate.
GUESSED_LENGTH = {"aac", "ac3", "eac3", "mpeg", "mpegts"}
# These can hold days of silence in a few kilobytes, and say so in their header.
COUNTED_LENGTH = {"ape", "flac", "matroska", "mov", "tak", "tta", "wv"}


@contextmanager
def open_sound(file: BinaryIO, max_seconds: float) -> Iterator["Sound"]:
    """The first sound stream. The content decides the format, whatever the name says."""
    if not file.read(1):
        raise AudioError("the file is empty")
    file.seek(0)
    options = {"format_whitelist": CONTAINERS, "protocol_whitelist": "none"}
    try:
        with av.open(file, "r", container_options=options) as opened:
            if not opened.streams.audio:
                raise AudioError("the file has no sound")
            if opened.streams.audio[0].codec_context is None:
                raise AudioError("the file's sound is in a codec that cannot be decoded")
            yield Sound(file, opened, opened.streams.audio[0], max_seconds)
    except (av.FFmpegError, OSError) as error:
        raise AudioError("not an audio or video file, or too damaged to open") from error


class Sound:
    """Reads a stream to its end, once."""

    def __init__(
        self,
        file: BinaryIO,
        container: av.container.InputContainer,
        stream: av.AudioStream,
        max_seconds: float,
    ) -> None:
        self.container, self.stream, self.max_seconds = container, stream, max_seconds
        self.file, self.damaged_packets = file, 0
        self.hash = hashlib.sha256(f"{stream.rate} {stream.channels}".encode())
        self.seconds = 0.0  # decoded so far
        if container.format.name.split(",")[0] in COUNTED_LENGTH:
            self._check_length((container.duration or 0) / av.time_base - MISSING_SECONDS)

    def blocks(self) -> Iterator[av.AudioFrame]:
        """The sound as it was coded, a second or so at a time."""
        for block in self._gathered():
            if block.sample_rate < LOWEST_RATE:
                raise AudioError(f"a sample rate of {block.sample_rate} Hz cannot hold music")
            self.seconds += block.samples / block.sample_rate
            self._check_length(self.seconds)
            yield block
        if not self.seconds:
            raise AudioError("no sound could be decoded")
        if self.seconds < SHORTEST_SECONDS:
            raise AudioError(
                f"too short to judge: {self.seconds:.1f} s, under {SHORTEST_SECONDS} s"
            )

    def samples(self) -> Iterator[Floats]:
        """The same as mono float32 at `SAMPLE_RATE`."""
        for (rate, _, channel_count), blocks in groupby(self.blocks(), sample_layout):
            mixer = _MonoMixer(rate, channel_count)
            for block in blocks:
                yield from mixer.mix(block)
            yield mixer.rest()

    def tags(self) -> dict[str, str]:
        """Call it after the sound has been read."""
        return read_tags([self.file], self.stream.metadata | self.container.metadata)

    def warnings(self) -> list[str]:
        found = []
        if self.damaged_packets:
            found.append(f"{self.damaged_packets} damaged packets were passed over")
        stated = float((self.stream.duration or 0) * (self.stream.time_base or 0))
        is_guessed = self.container.format.name in GUESSED_LENGTH
        if not is_guessed and self.seconds < stated - MISSING_SECONDS:
            found.append(f"only {self.seconds:.0f} s of the stated {stated:.0f} s could be decoded")
        return found

    def _check_length(self, seconds: float) -> None:
        if seconds > self.max_seconds:
            raise AudioTooLongError(f"longer than the limit of {self.max_seconds:g} seconds")

    def _gathered(self) -> Iterator[av.AudioFrame]:
        """This loop runs 10,000 times a song, so each call in it shows in the indexer's speed."""
        fifo, decode, digest = av.AudioFifo(), self.stream.codec_context.decode, self.hash.update
        for packet in self._packets():
            digest(packet)
            try:
                frames = decode(packet)
            except av.FFmpegError:
                self.damaged_packets += 1
                continue
            for frame in frames:
                frame.pts = None
                try:
                    fifo.write(frame)
                except ValueError:  # the rate or the channels have changed
                    yield from filter(None, [fifo.read()])
                    fifo = av.AudioFifo()
                    fifo.write(frame)
            if fifo.samples >= BLOCK_SAMPLES:
                yield from filter(None, [fifo.read()])
        yield from filter(None, [fifo.read()])

    def _packets(self) -> "Iterator[av.Packet[av.AudioStream]]":
        try:
            yield from self.container.demux(self.stream)
        except av.FFmpegError:
            self.damaged_packets += 1


def sample_layout(frame: av.AudioFrame) -> tuple[int, str, int]:
    return frame.sample_rate, frame.format.name, frame.layout.nb_channels


class _MonoMixer:
    def __init__(self, rate: int, channel_count: int) -> None:
        self.to_float = av.AudioResampler(format="flt" if channel_count > 7 else "fltp")
        self.resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1)
        self.agreement = np.zeros(channel_count - 1)

    def mix(self, block: av.AudioFrame) -> Iterator[Floats]:
        for first, *others in map(_channels, self.to_float.resample(block)):
            mono = first
            for number, channel in enumerate(others):
                # A channel wired the wrong way round would cancel the others in a plain mean.
                self.agreement[number] += channel @ first
                mono = mono - channel if self.agreement[number] < 0 else mono + channel
            yield self._resampled(mono)

    def rest(self) -> Floats:
        return self._resampled(np.zeros(0, np.float32), last=True)

    def _resampled(self, total: Floats, last: bool = False) -> Floats:
        return self.resampler.resample_chunk(total, last) / (len(self.agreement) + 1)


def _channels(frame: av.AudioFrame) -> list[Floats]:
    """Views of a float frame. A float file can hold NaN and absurd values, which become 0."""
    if frame.format.is_planar:
        channels = [
            np.frombuffer(memoryview(plane), np.float32, frame.samples) for plane in frame.planes
        ]
    else:  # PyAV reads past the end of its list of planes from the eighth on
        channels = list(frame.to_ndarray().reshape(frame.samples, -1).T.astype(np.float32, "C"))
    with np.errstate(all="ignore"):
        return [
            channel if channel @ channel < 1e24 else np.where(abs(channel) < 1e9, channel, 0)
            for channel in channels
        ]
