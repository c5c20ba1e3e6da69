"""Read the sound and the tags of any common audio or video file, passing over damage."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import groupby
from typing import BinaryIO

import av
import numpy as np

from model.arrays import Floats
from model.audio.reading.containers import open_container, stated_seconds
from model.audio.reading.framing import Part, parts_of
from model.audio.reading.losses import Losses
from model.audio.reading.mixing import MonoMixer, mono_frame
from model.audio.reading.packets import PacketReader
from model.audio.reading.tags import after_id3v2, read_tags
from model.audio.reading.timeline import Gap, with_gaps
from model.audio.reading.window import Window
from model.errors import AudioError, AudioTooLongError
from model.units import SAMPLE_RATE

SHORTEST_SECONDS = 3
LOWEST_RATE = 2000
MOST_CHANNELS = 64  # FFmpeg converts no more
# These can hold days of silence in a few kilobytes, and say so in their header.
COUNTED_LENGTH = {"ape", "flac", "matroska", "mov", "tak", "tta", "wv"}
HEADER_SLACK_SECONDS = 2.0


@contextmanager
def open_sound(file: BinaryIO, max_seconds: float) -> Iterator["Sound"]:
    """`AudioError` stands for a fault of the file. Any other error passes as it is."""
    with closing(Sound(Window(file), max_seconds)) as sound:
        sound.open()
        yield sound


class Sound:
    """Reads a file's main sound to its end, once. Only then are its other facts complete."""

    def __init__(self, file: Window, max_seconds: float) -> None:
        self.max_seconds = max_seconds
        self.hash = hashlib.sha256()  # of the coded sound alone
        self.codec = ""  # FFmpeg's name for it
        self._file, self._parts = file, parts_of(file)
        self._container = ExitStack()
        self._losses = Losses()
        self._coded_bytes, self._coded_seconds = 0, 0.0
        self._seconds, self._is_silent = 0.0, False

    def open(self) -> None:
        if not self._file.size:
            raise AudioError("the file is empty")
        self._part, self._reader = self._first_readable_part()
        container, stream = self._reader.container, self._reader.stream
        self.hash.update(f"{stream.cctx.rate} {stream.cctx.channels}".encode())
        self.codec = stream.cctx.codec.canonical_name
        self._is_lossy = not stream.cctx.codec.lossless
        self._demuxed_tags = stream.metadata | container.metadata
        self.limit(self.max_seconds)

    def limit(self, max_seconds: float) -> None:
        """Set another limit before the sound is read. A header that exceeds it refuses the file."""
        self.max_seconds, container = max_seconds, self._reader.container
        if container.format.name.split(",")[0] in COUNTED_LENGTH:
            self._check_length((container.duration or 0) / av.time_base - HEADER_SLACK_SECONDS)

    def close(self) -> None:
        self._container.close()

    @property
    def seconds(self) -> float:
        """Given out so far, with the gaps. Rounded, since the sum of the blocks is not exact."""
        return round(self._seconds, 6)

    @property
    def bit_rate(self) -> int | None:
        """Bits per second in the packets that were decoded."""
        return round(8 * self._coded_bytes / self._coded_seconds) if self._coded_seconds else None

    def blocks(self) -> Iterator[av.AudioFrame]:
        """The sound as it was coded, a second or so at a time, with silence in its gaps."""
        yield from self._blocks_of(self._part, self._reader)
        for part in self._parts:
            try:
                reader = self._open(part)
            except AudioError:
                self._losses.unopened_bytes += part.window.size
                continue
            yield from self._blocks_of(part, reader)
        if not self._coded_seconds:
            raise AudioError("no sound could be decoded")
        if round(self._coded_seconds, 6) < SHORTEST_SECONDS:
            raise AudioError(
                f"too short to judge: {self._coded_seconds:.1f} s, under {SHORTEST_SECONDS} s"
            )

    def samples(self) -> Iterator[Floats]:
        """The same as mono float32 at `SAMPLE_RATE`."""
        self._is_silent = True
        for (rate, _, channel_count), blocks in groupby(self.blocks(), sample_layout):
            mixer = MonoMixer(rate, channel_count, SAMPLE_RATE, self._is_lossy)
            yield from mixer.mixed(blocks)
            self._is_silent &= mixer.is_silent

    def tags(self) -> dict[str, str]:
        """By the names in `tags.NAMES`. A tag in front overrules the format's own."""
        front = self._file.part(0, after_id3v2(self._file, 0))
        return read_tags([self._part.window, front], self._demuxed_tags)

    def warnings(self) -> list[str]:
        return self._losses.warnings(self.bit_rate) + ["the file is silent"] * self._is_silent

    def _first_readable_part(self) -> tuple[Part, PacketReader]:
        refusal = None
        for part in self._parts:
            try:
                return part, self._open(part)
            except AudioError as error:
                self._losses.unopened_bytes += part.window.size
                refusal = refusal or error
        assert refusal
        raise refusal

    def _open(self, part: Part) -> PacketReader:
        self._container.close()
        own = Window(part.window)  # nothing else may move the demuxer's position
        return PacketReader(self._container.enter_context(open_container(own)), own)

    def _blocks_of(self, part: Part, reader: PacketReader) -> Iterator[av.AudioFrame]:
        start, stated = self.seconds, stated_seconds(reader.stream)
        for item in with_gaps(reader.blocks(self.hash.update), reader.container):
            if isinstance(item, Gap):
                self._check_length(self.seconds + item.seconds)
                if item.is_loss:
                    self._losses.add_gap(self.seconds, item.seconds)
                else:
                    stated = stated and stated + item.seconds
                yield from map(self._counted, _silence(item.seconds))
            else:
                yield self._counted(item)
        self._coded_bytes += reader.coded_bytes
        self._coded_seconds += reader.seconds
        if part.share_present < 1:
            stated = reader.seconds / part.share_present
        unread = reader.unread_seconds()
        if part.is_cut_off and unread is None:
            unread = 0.0
        self._losses.add_end(start, self.seconds - start, stated, unread)

    def _counted(self, block: av.AudioFrame) -> av.AudioFrame:
        if block.sample_rate < LOWEST_RATE:
            raise AudioError(f"a sample rate of {block.sample_rate} Hz cannot hold music")
        if block.layout.nb_channels > MOST_CHANNELS:
            raise AudioError(f"more than {MOST_CHANNELS} channels")
        self._seconds += block.samples / block.sample_rate
        self._check_length(self.seconds)
        return block

    def _check_length(self, seconds: float) -> None:
        if seconds > self.max_seconds:
            raise AudioTooLongError(f"longer than the limit of {self.max_seconds:g} seconds")


def sample_layout(frame: av.AudioFrame) -> tuple[int, str, int]:
    return frame.sample_rate, frame.format.name, frame.layout.nb_channels


def _silence(seconds: float) -> Iterator[av.AudioFrame]:
    count = round(seconds * SAMPLE_RATE)
    for first in range(0, count, SAMPLE_RATE):
        yield mono_frame(np.zeros(min(SAMPLE_RATE, count - first), np.float32), SAMPLE_RATE)
