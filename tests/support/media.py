"""Generated sound in containers, with the faults that real files have."""

import io
from fractions import Fraction
from functools import cache
from types import SimpleNamespace

import av
import numpy as np
import soxr
from scipy.signal import correlate

from model.audio.reading.stream import open_sound
from model.units import SAMPLE_RATE

MAX_SECONDS = 3600


@cache
def notes(seed, seconds=8):
    """Random notes that never repeat, so that any stretch can be found again to the sample."""
    pitches = np.random.default_rng(seed).uniform(200, 1500, 25 * seconds)
    phase = np.cumsum(np.repeat(pitches, SAMPLE_RATE // 25)) * 2 * np.pi / SAMPLE_RATE
    return (0.3 * np.sin(phase)).astype(np.float32)


def coded(samples, container, codec, rate=48000, tags=None, move=None, options=None):
    """Mono samples become stereo; more rows become more channels. See `add_sound` for `move`."""
    content = io.BytesIO()
    with av.open(content, "w", container, container_options=options or {}) as output:
        output.metadata.update(tags or {})
        add_sound(output, samples, codec, rate, move)()
    return content.getvalue()


def add_sound(output, samples, codec, rate=48000, move=None):
    """Add a stream, and return what writes it once all streams are added.

    `move` turns a packet's time in seconds into the one to write, or into None to drop it.
    """
    rows = np.tile(samples, (2, 1)) if samples.ndim == 1 else samples
    rows = np.ascontiguousarray(soxr.resample(rows.T, SAMPLE_RATE, rate).T, np.float32)
    layout = {1: "mono", 2: "stereo", 4: "quad", 6: "5.1"}[len(rows)]
    stream = output.add_stream(codec, rate, {"strict": "experimental"}, layout=layout)
    if codec == "aac":
        stream.cctx.options = {"aac_coder": "fast"}
    stream.cctx.bit_rate = 64000 * len(rows)

    def write():
        frame = av.AudioFrame.from_ndarray(rows, "fltp", layout)
        frame.sample_rate, frame.pts, frame.time_base = rate, 0, Fraction(1, rate)
        fifo = av.AudioFifo()
        fifo.write(frame)
        for piece in [*fifo.read_many(rate // 25, partial=True), None]:
            for packet in stream.encode(piece):
                if move:
                    if (time := move(float(packet.pts * packet.time_base))) is None:
                        continue
                    packet.pts = packet.dts = round(time / float(packet.time_base))
                output.mux(packet)

    return write


def read(content, max_seconds=MAX_SECONDS):
    with open_sound(io.BytesIO(content), max_seconds) as sound:
        return SimpleNamespace(
            samples=np.concatenate(list(sound.samples())),
            seconds=sound.seconds,
            digest=sound.hash.hexdigest(),
            tags=sound.tags(),
            warnings=sound.warnings(),
            codec=sound.codec,
            bit_rate=sound.bit_rate,
        )


def start_of(song, sound):
    """When `song` starts in what was read, judged by a second near its end, which must be there."""
    first = len(song) - 2 * SAMPLE_RATE
    sought = song[first : first + SAMPLE_RATE]
    place = abs(correlate(sound.samples, sought, "valid")).argmax()
    found = sound.samples[place : place + SAMPLE_RATE]
    assert abs(np.corrcoef(found, sought)[0, 1]) > 0.85
    assert found.std() > 0.3 * sought.std()
    return (place - first) / SAMPLE_RATE


def with_hole(content, start_share, end_share, noise=False):
    start, end = int(len(content) * start_share), int(len(content) * end_share)
    filling = np.random.default_rng(0).bytes(end - start) if noise else bytes(end - start)
    return content[:start] + filling + content[end:]


def id3v1(title, artist="", album=""):
    texts = (text.encode("latin-1").ljust(30, b"\0") for text in (title, artist, album))
    return b"TAG" + b"".join(texts) + b"1987" + bytes(30) + b"\xff"


def id3v2(picture=b"", **frames):
    bodies = {name: b"\1" + text.encode("utf-16") for name, text in frames.items()}
    if picture:
        bodies["APIC"] = b"\0image/jpeg\0\3\0" + picture
    body = b"".join(
        name.encode() + len(body).to_bytes(4) + bytes(2) + body for name, body in bodies.items()
    )
    body += bytes(101)
    return b"ID3\3\0\0" + bytes(len(body) >> shift & 127 for shift in (21, 14, 7, 0)) + body
