"""The true length of the sound in WAV, AIFF and their kin.

A recorder writes the length into the header now and then, or at the end. If it is stopped short,
the sound goes on past the stated length.
"""

import re
from dataclasses import dataclass, replace
from typing import Literal

from model.audio.reading.tags import TAG_MARKS, after_tags
from model.audio.reading.window import Window

MOST_CHUNKS = 256
# What may follow the sound. The names of W64 begin with the same letters.
KNOWN_CHUNK = re.compile(
    rb"LIST|list|[iI][dD]3 |cue |bext|iXML|axml|smpl|_PMX|JUNK|junk|RIFF|FORM"
    rb"|NAME|AUTH|ANNO|COMT|COMM|MARK|APPL|\(c\) |info|pakt|free"
)
TRAILER = re.compile(b"|".join([KNOWN_CHUNK.pattern, *TAG_MARKS]))
TRAILER_BYTES = 1 << 22  # tags are looked for this far from the end: room for a picture
# Less than this after the stated end is taken for padding, unless the sound is short too.
PADDING_BYTES, PADDING_SHARE = 1 << 17, 0.05
# A program that writes to a pipe states a length from here up.
UNKNOWN_BYTES = 0x7F000000


@dataclass(frozen=True)
class _Layout:
    sound: bytes  # the name of the chunk that holds it
    order: Literal["little", "big"]
    first_chunk: int = 12
    name_bytes: int = 4
    size_bytes: int = 4
    alignment: int = 2
    size_counts_header: bool = False

    @property
    def header_bytes(self) -> int:
        return self.name_bytes + self.size_bytes

    def chunk(self, file: Window, position: int) -> tuple[bytes, int]:
        """Its name, and the size of its content."""
        header = file.at(position, self.header_bytes)
        size = int.from_bytes(header[self.name_bytes :], self.order)
        return header[:4], max(size - self.size_counts_header * self.header_bytes, 0)

    def after(self, position: int, size: int) -> int:
        return position + self.header_bytes + size + -size % self.alignment


@dataclass(frozen=True)
class _Sound:
    start: int
    stated_bytes: int
    # Where its size is written, in how many bytes, and what that number counts besides.
    field: int
    field_bytes: int
    extra: int = 0


WAV = _Layout(b"data", "little")
LAYOUTS = {
    b"RIFF": WAV,
    b"RF64": WAV,
    b"BW64": WAV,
    b"RIFX": _Layout(b"data", "big"),
    b"FORM": _Layout(b"SSND", "big"),
    b".snd": _Layout(b"", "big"),
    b"caff": _Layout(b"data", "big", first_chunk=8, size_bytes=8, alignment=1),
    b"riff": _Layout(b"data", "little", 40, 16, 8, 8, size_counts_header=True),
}


def with_true_length(file: Window) -> tuple[Window, float]:
    """The file with a header that covers all its sound, and the share of that which is there."""
    kind = file.at(0, 4)
    if file.at(8, 4) == b"AVI ":  # FFmpeg shortens its stated length to fit a file that is cut off
        _, size = WAV.chunk(file, 0)
        return file, file.size / size if file.size < size < UNKNOWN_BYTES else 1.0
    if not (layout := LAYOUTS.get(kind)) or not (sound := _find_sound(file, kind, layout)):
        return file, 1.0
    stated_end = sound.start + sound.stated_bytes
    if stated_end > file.size:
        is_known = 0 < sound.stated_bytes < UNKNOWN_BYTES
        return file, max(file.size - sound.start, 1) / sound.stated_bytes if is_known else 1.0
    padding = min(PADDING_BYTES, PADDING_SHARE * sound.stated_bytes)
    if file.size - stated_end <= padding or _is_followed_by_chunk(file, layout, stated_end):
        return file, 1.0
    end = _trailer_start(file, layout, stated_end)
    if end - stated_end <= padding or not file.part(stated_end, end).unpadded_size():
        return file, 1.0
    size = min(end - sound.start + sound.extra, 256**sound.field_bytes - 1)
    patches = {sound.field: size.to_bytes(sound.field_bytes, layout.order)}
    if kind == b"FORM":  # here alone, FFmpeg also heeds the size of the whole
        patches[4] = min(file.size - 8, 2**32 - 1).to_bytes(4)
    return file.patched(patches), 1.0


def _find_sound(file: Window, kind: bytes, layout: _Layout) -> _Sound | None:
    if kind == b".snd":
        return _Sound(int.from_bytes(file.at(4, 4)), int.from_bytes(file.at(8, 4)), 8, 4)
    position = layout.first_chunk
    for _ in range(MOST_CHUNKS):
        name, size = layout.chunk(file, position)
        if name == layout.sound:
            start, extra = position + layout.header_bytes, layout.size_counts_header * 24
            sound = _Sound(start, size, position + layout.name_bytes, layout.size_bytes, extra)
            if kind in (b"RF64", b"BW64"):  # the size that counts is in the first chunk
                stated_bytes = int.from_bytes(file.at(28, 8), "little")
                return replace(sound, stated_bytes=stated_bytes, field=28, field_bytes=8)
            return sound
        if (position := layout.after(position, size)) >= file.size:
            break
    return None


def _is_followed_by_chunk(file: Window, layout: _Layout, end: int) -> bool:
    """Or by a tag. Writers differ on whether they pad a chunk."""
    for position in range(end, end + layout.alignment):
        name, size = layout.chunk(file, position)
        fits = 0 < size <= file.size - position - layout.header_bytes
        if KNOWN_CHUNK.match(name) or name.startswith((b"ID3", b"APET")):
            return True
        if fits and re.fullmatch(rb"[\w ]{4}", name):
            return True
    return False


def _trailer_start(file: Window, layout: _Layout, earliest: int) -> int:
    """Where chunks and tags begin that fill the file to its end."""
    first = max(earliest, file.size - TRAILER_BYTES)
    for number, match in enumerate(TRAILER.finditer(file.at(first, TRAILER_BYTES))):
        if number < MOST_CHUNKS and _fills_file(file, layout, first + match.start()):
            return first + match.start()
    return file.size


def _fills_file(file: Window, layout: _Layout, position: int) -> bool:
    for _ in range(MOST_CHUNKS):
        if abs(file.size - position) < layout.alignment:
            return True
        name, size = layout.chunk(file, position)
        if (following := after_tags(file, position)) > position:
            position = following
        elif re.fullmatch(rb"[ -~]{4}", name):
            position = layout.after(position, size)
        else:
            break
    return False
