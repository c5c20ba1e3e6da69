"""Find the sound in a file whose framing would make FFmpeg refuse it, or stop too soon."""

from collections.abc import Iterator
from dataclasses import dataclass

from model.audio.reading.chunks import with_true_length
from model.audio.reading.tags import after_id3v2
from model.audio.reading.window import Window

OGG_FIRST_PAGE = b"OggS\0\2" + bytes(8)  # the flag that begins a stream, and the position 0
OGG_LARGEST_PAGE = 65307
# WavPack has two blocks a second, and MP4 at most a few fragments. More are not looked through.
MOST_BLOCKS = 200_000


@dataclass(frozen=True)
class Part:
    """A container with headers of its own."""

    window: Window
    share_present: float = 1.0  # of the sound that its header promises
    is_cut_off: bool = False  # with no word of how much is missing


def parts_of(file: Window) -> Iterator[Part]:
    """At least one. Their sounds follow one another."""
    start = after_id3v2(file, 0)
    # FFmpeg passes over the tag too, but many formats count their offsets from behind it.
    if file.at(start, 1) != b"\xff":
        file = file.part(start, file.size)
    head = file.at(0, 8)
    if head.startswith(b"OggS"):
        yield from (Part(link, is_cut_off=_ends_in_a_page(link)) for link in _ogg_links(file))
    elif head.startswith(b"wvpk"):
        yield Part(_wavpack_blocks(file))
    elif head.endswith(b"ftyp"):
        yield Part(_with_holes_boxed(file))
    else:
        yield Part(*with_true_length(file))


def _ogg_links(file: Window) -> Iterator[Window]:
    """Each link of a chain has its own codec settings. One with only headers is left out."""
    start = first_pages_end = 0
    serials: set[bytes] = set()
    for position in file.find_all(OGG_FIRST_PAGE):
        serial = file.at(position + 14, 4)
        # The first pages of streams that run side by side, as in a video, stand together.
        if position != first_pages_end or serial in serials:
            if _has_ogg_sound(link := file.part(start, position)):
                yield link
            start, serials = position, set()
        serials.add(serial)
        first_pages_end = _ogg_page_end(file, position)
    if _has_ogg_sound(link := file.part(start, file.size)) or not start:
        yield link


def _ogg_page_end(file: Window, position: int) -> int:
    segments = sum(file.at(position + 26, 1))
    return position + 27 + segments + sum(file.at(position + 27, segments))


def _ends_in_a_page(link: Window) -> bool:
    pages = link.find_all(b"OggS\0", max(link.size - OGG_LARGEST_PAGE, 0))
    return any(_ogg_page_end(link, page) > link.size for page in pages)


def _has_ogg_sound(link: Window) -> bool:
    """A page of headers has the position 0, or -1 if they go on in the next."""
    positions = (link.at(page + 6, 8) for page in link.find_all(b"OggS\0"))
    return any(position.strip(b"\0") and position.strip(b"\xff") for position in positions)


def _wavpack_blocks(file: Window) -> Window:
    """Without what lies between the blocks, since the demuxer gives up there."""
    pieces, start, position = [], 0, 0
    for _ in range(MOST_BLOCKS):
        header = file.at(position, 8)
        if header.startswith(b"wvpk"):
            position += 8 + int.from_bytes(header[4:], "little")
        elif following := next(file.find_all(b"wvpk", position), None):
            pieces.append(range(start, position))
            start = position = following
        else:
            break
    return Window(file, [*pieces, range(start, file.size)])


def _with_holes_boxed(file: Window) -> Window:
    """A fragmented MP4 ends at the first box that is lost, unless a free box takes its place."""
    patches, position, is_fragmented = {}, 0, False
    for _ in range(MOST_BLOCKS):
        header = file.at(position, 16)
        size, kind = int.from_bytes(header[:4]), header[4:8]
        size = int.from_bytes(header[8:]) if size == 1 else size
        is_fragmented |= kind == b"moof"
        if kind.isalnum() and size >= 8:
            position += size
        # The first box in a fragment is its header, which has a fixed size.
        elif is_fragmented and (found := next(file.find_all(b"moof\0\0\0\x10", position + 12), 0)):
            patches[position] = min(found - 4 - position, 2**32 - 1).to_bytes(4) + b"free"
            position = found - 4
        else:
            break
    return file.patched(patches)
