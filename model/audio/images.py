"""Decode a file for the catalogue. An album image gives all its tracks in one pass."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from model.arrays import Floats
from model.audio.cue import Entry, Sheet, parse
from model.audio.decoders import Decoders
from model.audio.decoding import Audio, decode
from model.audio.reading.stream import SHORTEST_SECONDS, Sound, open_sound
from model.audio.spans import Span, digest_of_span
from model.errors import AudioError
from model.features import Extraction, Extractors, Features, extract
from model.units import SAMPLE_RATE

LONGEST_IMAGE_SECONDS = 12 * 3600  # the usual limit holds for each of its tracks
SHARED_TAGS = ("artist", "album", "year", "composer", "lyricist")  # true of all its tracks


def read_tracks(
    decoders: Decoders, path: Path, max_seconds: float, extractors: Extractors, sheet: Sheet | None
) -> Audio | AudioError:
    try:
        return decoders.run(decode_tracks, path, max_seconds, extractors, sheet)
    except AudioError as error:
        return error


def decode_tracks(
    file: BinaryIO, max_seconds: float, extractors: Extractors, sheet: Sheet | None = None
) -> Audio:
    """`sheet` is the one beside the file. It overrules one in the tags."""
    sheet = sheet or Sheet()
    if sheet.fault:
        raise AudioError(sheet.fault)
    with open_sound(file, max(max_seconds, LONGEST_IMAGE_SECONDS)) as sound:
        tags = sound.tags()
        if not sheet.entries:
            own = embedded_sheet(tags)
            sheet = own if own.is_image or own.warnings else sheet
        if not sheet.is_image:
            sound.limit(max_seconds)
            features = extract(sound.samples(), extractors)
            return _described(Audio.of_sound(sound, features, tags), sheet)
        whole, parts = _read(sound, [entry.span for entry in sheet.entries], extractors)
    if not sheet.names_file and sheet.entries[-1].span not in parts:
        # A file that was cut from an image may have its sheet in its tags, or bear its name.
        unfit = Sheet(warnings=("its cue sheet is for a longer file, and was not used",))
        return _described(decode(file, max_seconds, extractors), unfit)
    return _image(whole, parts, sheet, max_seconds)


def decode_spans(
    file: BinaryIO, max_seconds: float, extractors: Extractors, spans: Collection[Span | None]
) -> dict[Span | None, Audio]:
    """Those of the spans that the sound reaches. None is the whole."""
    with open_sound(file, max_seconds) as sound:
        return _read(sound, spans, extractors)[1]


def embedded_sheet(tags: dict[str, str]) -> Sheet:
    """An empty one unless it describes one file, in several tracks."""
    sheets = list(parse(tags.get("cuesheet", "")).values())
    if len(sheets) == 1 and sheets[0].fault:
        return Sheet(warnings=(f"the cue sheet in its tags was not used: {sheets[0].fault}",))
    return sheets[0] if len(sheets) == 1 and sheets[0].is_image else Sheet()


def _described(audio: Audio, sheet: Sheet) -> Audio:
    """The file's own tags come first."""
    tags = sheet.entries[0].tags | audio.tags if sheet.entries else audio.tags
    is_used = not sheet.entries or tags != audio.tags
    return replace(audio, tags=tags, warnings=audio.warnings + list(sheet.warnings) * is_used)


def _image(whole: Audio, found: dict[Span | None, Audio], sheet: Sheet, limit: float) -> Audio:
    shared = {name: whole.tags[name] for name in SHARED_TAGS if name in whole.tags}
    parts, warnings = [], [*whole.warnings, *sheet.warnings]
    if (lead := sheet.entries[0].span.seconds[0]) >= SHORTEST_SECONDS:
        warnings.append(f"the {lead:.0f} s before its first track are part of no track")
    for entry in sheet.entries:
        part = found.get(entry.span)
        if cause := _fault(entry, part, whole.duration_seconds, limit):
            warnings.append(f"track {entry.number} of its cue sheet was left out: {cause}")
        elif part:
            tags = shared | {"title": f"Track {entry.number:02}"} | entry.tags
            parts.append(replace(part, tags=tags, warnings=[]))
    if not parts:
        raise AudioError("; ".join(warnings))
    return replace(whole, warnings=warnings, parts=tuple(parts))


def _fault(entry: Entry, part: Audio | None, total_seconds: float, limit: float) -> str | None:
    if not part:
        return f"it starts at {entry.span.seconds[0]:.0f} s of {total_seconds:.0f} s"
    if part.duration_seconds < SHORTEST_SECONDS:
        return f"too short to judge: {part.duration_seconds:.1f} s"
    return f"longer than the limit of {limit:g} seconds" if part.duration_seconds > limit else None


def _read(
    sound: Sound, spans: Collection[Span | None], extractors: Extractors
) -> tuple[Audio, dict[Span | None, Audio]]:
    features = _extract(sound.samples(), spans, extractors)
    whole, parts = Audio.of_sound(sound, {}, sound.tags()), {}
    for span, own in features.items():
        start, end = (span or Span(0, None)).seconds
        seconds = round(min(end, whole.duration_seconds) - start, 6)
        digest = digest_of_span(whole.digest, span)
        parts[span] = replace(whole, features=own, duration_seconds=seconds, digest=digest)
    return whole, parts


def _extract(
    pieces: Iterable[Floats], spans: Collection[Span | None], extractors: Extractors
) -> dict[Span | None, Features]:
    """A span's extractors live only while its samples pass."""
    waiting = {span: (span or Span(0, None)).seconds for span in spans}
    running: dict[Span | None, Extraction] = {}
    done: dict[Span | None, Features] = {}

    def finish(span: Span | None) -> None:
        del waiting[span]
        done[span] = running.pop(span).finish()

    position = 0
    for piece in pieces:
        for span, times in list(waiting.items()):
            first, last = (time * SAMPLE_RATE - position for time in times)
            if len(own := piece[round(max(first, 0)) : round(min(max(last, 0), len(piece)))]):
                if span not in running:
                    running[span] = Extraction(extractors)
                running[span].feed(own)
            if span in running and last <= len(piece):
                finish(span)
        position += len(piece)
    for span in list(running):
        finish(span)
    return done
