"""Decode one container's packets, reading on past damage."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import av

from model.audio.reading.containers import main_sound
from model.audio.reading.tags import after_tags
from model.audio.reading.window import Window

# Sound gathered before any conversion, so that Python's cost per call does not count.
BLOCK_SAMPLES = 1 << 16
# Timestamps further apart than this begin a new block, so that a gap is placed where it is.
JUMP_SECONDS = 0.25
# These have no timestamps: FFmpeg counts the packets that it finds, but a player seeks by bytes.
# A packet that is larger than any frame holds a hole.
LARGEST_FRAME_BYTES = dict.fromkeys(["aac", "ac3", "eac3", "loas", "mp3"], 8200) | dict.fromkeys(
    ["dts", "mlp", "truehd"], 1 << 16
)
MOST_ERRORS_IN_PLACE = 1000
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
        self._largest_bytes = LARGEST_FRAME_BYTES.get(container.format.name)
        self._decoder = self.stream.cctx
        self._fifo, self._start = av.AudioFifo(), Start()
        self._last: Packet | None = None  # the last packet that gave sound
        self._is_damaged = False  # since then
        self._first_position: int | None = None
        self._skipped_seconds, self._tags_end = 0.0, 0

    def blocks(self, digest: Callable[[Packet], None]) -> Iterator[Block]:
        errors_in_place = 0
        while errors_in_place < MOST_ERRORS_IN_PLACE:
            position = self.file.tell()
            try:
                yield from self._decoded(self.container.demux(self.stream), digest)
                break
            except av.FFmpegError:  # most demuxers search only so far for the next packet
                self._is_damaged = True
                errors_in_place = 0 if self.file.tell() > position else errors_in_place + 1
        yield from self._gathered()

    def unread_seconds(self) -> float | None:
        """If the sound ended in damage, what the rest of the file would hold at the same rate."""
        size, filled = self.file.size, self.file.unpadded_size()
        end = self._sound_end() or filled
        is_unfinished = size - max(end, filled) > BLANK_BYTES
        if not (self._is_damaged or is_unfinished) or end < size <= after_tags(self.file, end):
            return None
        return self.seconds * max(size / (end or size) - 1, 0)

    def _decoded(
        self, packets: Iterator[Packet], digest: Callable[[Packet], None]
    ) -> Iterator[Block]:
        """This loop runs 10,000 times a song, so each step in it shows in the indexer's speed."""
        by_bytes = self._largest_bytes is not None
        jump = self._largest_bytes or int(JUMP_SECONDS / float(self.stream.time_base))
        decode, fifo, previous, full = self._decoder.decode, self._fifo, 0, 0
        for packet in packets:
            digest(packet)
            try:
                if not (frames := decode(packet)):
                    continue
            except av.FFmpegError:
                self._is_damaged |= packet.size > 0
                decode, full = self._decoder_after_damage().decode, 0
                continue
            mark = (packet.pos if by_bytes else packet.pts) or 0
            if not 0 <= mark - previous <= jump or fifo.samples >= full:
                yield from self._gathered()
                self._start, full = self._start_at(packet, frames[0]), BLOCK_SAMPLES
            for frame in frames:
                frame.pts = None
                try:
                    fifo.write(frame)
                except ValueError:  # the rate or the channels have changed
                    yield from self._gathered()
                    fifo = self._fifo = av.AudioFifo()
                    fifo.write(frame)
            previous, self._last = mark, packet
            self.coded_bytes += packet.size

    def _decoder_after_damage(self) -> av.AudioCodecContext:
        """Noise can read as a new list of channels, which an AAC decoder would keep to the end."""
        first = self.stream.cctx
        if first.name == "aac":
            fresh = self._decoder = av.CodecContext.create("aac", "r")
            fresh.extradata, fresh.layout, fresh.rate = first.extradata, first.layout, first.rate
        return self._decoder

    def _gathered(self) -> Iterator[Block]:
        if frame := self._fifo.read():
            block, self._start = Block(self._start, frame), Start()
            self.seconds += block.seconds
            yield block

    def _start_at(self, packet: Packet, frame: av.AudioFrame) -> Start:
        follows_damage, self._is_damaged = self._is_damaged, False
        position = packet.pos
        if self._largest_bytes and position is not None:
            if skipped := self._skipped_bytes(position, self._largest_bytes):
                self._skipped_seconds += skipped * self.seconds / max(self.coded_bytes, 1)
            return Start(self.seconds + self._skipped_seconds, position, skipped > 0)
        self._first_position = self._first_position or position
        # An Ogg stream that was joined late has its first page at 0, and the next at its true time.
        is_first_page = position == self._first_position and self.container.format.name == "ogg"
        if self._largest_bytes or frame.pts is None or is_first_page:
            return Start()
        return Start(frame.pts * float(self.stream.time_base), self.file.tell(), follows_damage)

    def _skipped_bytes(self, position: int, largest_bytes: int) -> int:
        """Not those of tags, which joined files keep, or of the frame that is lost with one."""
        if self._last is None or (end := self._sound_end()) is None:
            return 0
        if self._last.size > largest_bytes:
            self.coded_bytes -= self._last.size
            end -= self._last.size
        if position > end and (tags_end := after_tags(self.file, end)) > end:
            self._tags_end = tags_end + largest_bytes
        return max(position - max(end, self._tags_end), 0)

    def _sound_end(self) -> int | None:
        last = self._last
        return None if last is None or last.pos is None else last.pos + last.size
