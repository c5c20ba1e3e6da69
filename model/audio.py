"""Decode any common audio or video file to mono samples, and read its tags."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
import soxr

from model.arrays import Floats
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
# Some containers have no length, and FFmpeg guesses one from the first packets' bit rate.
GUESSED_LENGTH = {"aac", "ac3", "eac3", "mpeg", "mpegts"}


@dataclass(frozen=True)
class Audio:
    samples: Floats  # float32, mono, at SAMPLE_RATE
    tags: dict[str, str]  # lower-case names
    digest: str  # of the coded sound alone, so it survives moving and re-tagging
    warnings: list[str]

    @property
    def duration_seconds(self) -> float:
        return len(self.samples) / SAMPLE_RATE


def decode(source: Path | BinaryIO, max_seconds: float = float("inf")) -> Audio:
    """Decode the first sound stream. The content decides the format, whatever the name says."""
    with open_sound(source) as sound:
        samples = np.concatenate(list(sound.samples(max_seconds)))
        return Audio(samples, sound.tags(), sound.hash.hexdigest(), sound.warnings())


@contextmanager
def open_sound(source: Path | BinaryIO) -> Iterator["Sound"]:
    """For a recording that is too long to hold in memory."""
    try:
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            if not file.read(1):
                raise AudioError("the file is empty")
            file.seek(0)
            options = {"format_whitelist": CONTAINERS}
            with av.open(file, "r", container_options=options, metadata_errors="ignore") as opened:
                if not opened.streams.audio:
                    raise AudioError("the file has no sound")
                if opened.streams.audio[0].codec_context is None:
                    raise AudioError("the file's sound is in a codec that cannot be decoded")
                yield Sound(opened, opened.streams.audio[0])
    except av.FFmpegError as error:
        raise AudioError("not an audio or video file, or too damaged to open") from error
    except OSError as error:
        raise AudioError(f"cannot be read: {error.strerror}") from error


class Sound:
    """Reads a stream to its end, passing over damage and counting it."""

    def __init__(self, container: av.container.InputContainer, stream: av.AudioStream) -> None:
        self.container = container
        self.stream = stream
        self.damaged_packets = 0
        self.hash = hashlib.sha256(f"{stream.rate} {stream.channels}".encode())
        self.seconds = 0.0  # decoded so far

    def samples(self, max_seconds: float) -> Iterator[Floats]:
        """Mono float32 samples at `SAMPLE_RATE`, a second or so at a time."""
        for (rate, _, channel_count), blocks in groupby(self._blocks(), _sample_layout):
            mixer = _MonoMixer(rate, channel_count)
            for block in blocks:
                self.seconds += block.samples / rate
                if self.seconds > max_seconds:
                    raise AudioTooLongError(f"longer than the limit of {max_seconds:g} seconds")
                yield from mixer.mix(block)
            yield mixer.rest()
        if not self.seconds:
            raise AudioError("no sound could be decoded")
        if self.seconds < SHORTEST_SECONDS:
            raise AudioError(
                f"too short to judge: {self.seconds:.1f} s, under {SHORTEST_SECONDS} s"
            )

    def tags(self) -> dict[str, str]:
        tags = self.stream.metadata | self.container.metadata
        return {name.lower(): text for name, text in tags.items()}

    def _blocks(self) -> Iterator[av.AudioFrame]:
        for _, frames in groupby(self._frames(), _sample_layout):
            fifo = av.AudioFifo()
            for frame in frames:
                frame.pts = None
                fifo.write(frame)
                if fifo.samples >= BLOCK_SAMPLES and (block := fifo.read()):
                    yield block
            if block := fifo.read():
                yield block

    def warnings(self) -> list[str]:
        found = []
        if self.damaged_packets:
            found.append(f"{self.damaged_packets} damaged packets were passed over")
        if self.container.format.name not in GUESSED_LENGTH and self.stream.time_base:
            stated_seconds = float((self.stream.duration or 0) * self.stream.time_base)
            if self.seconds < stated_seconds - MISSING_SECONDS:
                found.append(
                    f"only {self.seconds:.0f} s of the stated {stated_seconds:.0f} s"
                    " could be decoded"
                )
        return found

    def _frames(self) -> Iterator[av.AudioFrame]:
        try:
            for packet in self.container.demux(self.stream):
                self.hash.update(packet)
                try:
                    yield from self.stream.decode(packet)
                except av.FFmpegError:
                    self.damaged_packets += 1
        except av.FFmpegError:
            self.damaged_packets += 1


def _sample_layout(frame: av.AudioFrame) -> tuple[int, str, int]:
    return frame.sample_rate, frame.format.name, frame.layout.nb_channels


class _MonoMixer:
    def __init__(self, rate: int, channel_count: int) -> None:
        self.to_float = av.AudioResampler(format="fltp")
        self.resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1)
        self.agreement = np.zeros(channel_count)

    def mix(self, block: av.AudioFrame) -> Iterator[Floats]:
        for channels in map(_channels, self.to_float.resample(block)):
            # A channel wired the wrong way round would cancel the others in a plain mean.
            self.agreement += channels @ channels[0]
            weights = np.where(self.agreement < 0, -1, 1).astype(np.float32) / len(channels)
            yield self.resampler.resample_chunk(weights @ channels)

    def rest(self) -> Floats:
        return self.resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def _channels(frame: av.AudioFrame) -> Floats:
    """Samples of shape (channels, n). Float files can hold NaN and infinity, which become 0."""
    channels = frame.to_ndarray().astype(np.float32, copy=False)
    if not np.isfinite(channels.sum()):
        channels[~np.isfinite(channels)] = 0
    return channels
