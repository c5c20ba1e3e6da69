"""Decode one container's packets, reading on past damage."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import av

from model.audio.containers import main_sound
from model.audio.tags import after_tags
from model.audio.window import Window

# Sound gathered before any conversion, so that Python's cost per call does not count.
BLOCK_SECONDS = 1.5
# Timestamps further apart than this begin a new block, so that a gap is placed where it is.
JUMP_SECONDS = 0.25
# These have no timestamps: FFmpeg counts the packets that it finds, but a player seeks by bytes.
# A packet that is larger than any frame holds a hole.
LARGEST_FRAME_BYTES = dict.fromkeys(["aac", "ac3", "eac3", "loas", "mp3"], 8200) | dict.fromkeys(
    ["dts", "mlp", "truehd"], 1 << 16
)
MOST_ERRORS_IN_PLACE = 100
BLANK_BYTES = 4096  # a download that is not finished ends in zeros

Packet = av.Packet[av.AudioStream]


@dataclass(frozen=True)
class Start:
    stamp_seconds: float | None = None  # by the file's clock
    file_position: int = 0
    follows_damage: bool = False


@dataclass(frozen=True)
class Block:
    start: Start
    frame: av.AudioFrame

    @property
    def seconds(self) -> float:
        return self.frame.samples / self.frame.sample_rate


class PacketReader:
    def __init__(self, container: av.container.InputContainer, file: Window) -> None:
        self.container, self.file = container, file
        self.stream = main_sound(container)
        self.coded_bytes, self.seconds = 0, 0.0  # of what was decoded
        self._largest_bytes = LARGEST_FRAME_BYTES.get(container.format.name, math.inf)
        self._is_timed_by_bytes = container.format.name in LARGEST_FRAME_BYTES
        self._fifo, self._start = av.AudioFifo(), Start()
        self._is_damaged = False  # since the last packet that gave sound
        self._sound_end = 0  # where that packet ends in the file
        self._first_position: int | None = None
        self._skipped_seconds = 0.0
        self._tags_end = 0.0

    def blocks(self, digest: Callable[[Packet], None]) -> Iterator[Block]:
        """This loop runs 10,000 times a song, so each call in it shows in the indexer's speed."""
        decode, by_bytes = self.stream.cctx.decode, self._is_timed_by_bytes
        jump = 0 if by_bytes else JUMP_SECONDS / float(self.stream.time_base)
        previous, full = 0, 0.0
        for packet in self._packets():
            digest(packet)
            position, size = packet.pos, packet.size
            try:
                frames = decode(packet) if size <= self._largest_bytes else None
            except av.FFmpegError:
                frames, decode = None, self._decoder_after_damage().decode
            if not frames:
                self._is_damaged |= frames is None and size > 0
                continue
            if (stamp := position if by_bytes else frames[0].pts) is not None:
                goes_on = 0 <= stamp - previous <= jump and not self._is_damaged
                if not goes_on or self._fifo.samples >= full:
                    yield from self._end_block(stamp, position)
                    full = BLOCK_SECONDS * frames[0].sample_rate
                previous = stamp + size if by_bytes else stamp
            elif self._fifo.samples >= 2 * BLOCK_SECONDS * frames[0].sample_rate:
                yield from self._end_block()
            for frame in frames:
                frame.pts = None
                try:
                    self._fifo.write(frame)
                except ValueError:  # the rate or the channels have changed
                    yield from self._end_block()
                    self._fifo = av.AudioFifo()
                    self._fifo.write(frame)
            self.coded_bytes += size
            if position is not None:
                self._sound_end = position + size
        yield from self._gathered()

    def unread_seconds(self) -> float | None:
        """If the sound ended in damage, what the rest of the file would hold at the same rate."""
        end, size = self._sound_end, self.file.size
        is_unfinished = size - end > BLANK_BYTES and not any(
            self.file.at(size - BLANK_BYTES, BLANK_BYTES)
        )
        if not (self._is_damaged or is_unfinished) or end < size <= after_tags(self.file, end):
            return None
        return self.seconds * max(size / (end or size) - 1, 0)

    def _packets(self) -> Iterator[Packet]:
        errors_in_place = 0
        while errors_in_place < MOST_ERRORS_IN_PLACE:
            position = self.file.tell()
            try:
                yield from self.container.demux(self.stream)
                return
            except av.FFmpegError:  # most demuxers search only so far for the next packet
                self._is_damaged = True
                errors_in_place = 0 if self.file.tell() > position else errors_in_place + 1

    def _decoder_after_damage(self) -> av.AudioCodecContext:
        """Noise can read as a new list of channels, which an AAC decoder would keep to the end."""
        first = self.stream.cctx
        if first.name != "aac":
            return first
        fresh = av.CodecContext.create("aac", "r")
        fresh.extradata, fresh.layout, fresh.rate = first.extradata, first.layout, first.rate
        return fresh

    def _gathered(self) -> Iterator[Block]:
        if frame := self._fifo.read():
            block = Block(self._start, frame)
            self.seconds += block.seconds
            yield block

    def _end_block(self, stamp: int | None = None, position: int | None = None) -> Iterator[Block]:
        """The next one starts with the packet that has this timestamp and place in the file."""
        if not self._fifo.samples and stamp is None:  # only the format is new
            return
        yield from self._gathered()
        follows_damage, self._is_damaged = self._is_damaged, False
        self._first_position = self._first_position or position
        # An Ogg stream that was joined late has its first page at 0, and the next at its true time.
        if stamp is None or (
            self.container.format.name == "ogg" and position == self._first_position
        ):
            self._start = Start()
        elif self._is_timed_by_bytes:
            skipped = self._skipped_bytes(stamp) if self.coded_bytes else 0
            self._skipped_seconds += skipped and skipped * self.seconds / self.coded_bytes
            self._start = Start(self.seconds + self._skipped_seconds, stamp, skipped > 0)
        else:
            seconds = stamp * float(self.stream.time_base)
            self._start = Start(seconds, self.file.tell(), follows_damage)

    def _skipped_bytes(self, position: int) -> float:
        """Not those of tags, which joined files keep, or of the frame that is lost with one."""
        if position <= self._sound_end:
            return 0
        if (end := after_tags(self.file, self._sound_end)) > self._sound_end:
            self._tags_end = end + self._largest_bytes
        return max(position - max(self._sound_end, self._tags_end), 0)
