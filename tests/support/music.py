"""Generated music, in memory and in files."""

import io
from functools import cache
from pathlib import Path

import av
import numpy as np
import soxr

from indexer.ingest.discovery import discover
from indexer.ingest.run import from_file, ingest
from indexer.search.queries import identify
from indexer.storage.tracks import list_tracks
from model.audio.decoding import Audio, decode
from model.audio.stream import open_sound
from model.errors import AudioError
from model.synthetic.perform import Reading
from model.synthetic.tunes import play_tune, write_wav
from model.units import SAMPLE_RATE

TUNES = range(1, 7)
COVERED = 3
COVER = Reading(key_shift_semitones=-2, tempo_ratio=0.85)
ABSENT = 50
AS_WRITTEN = Reading()


@cache
def tune(number, reading=AS_WRITTEN, take=0):
    return play_tune(number, reading, take)


def tune_file(path, number, reading=AS_WRITTEN, take=0):
    return write_wav(path, tune(number, reading, take).samples)


def as_audio(samples):
    return Audio.of(samples)


def decoded(source, max_seconds=3600):
    """A path or bytes, decoded in this process."""
    return decode(
        io.BytesIO(source.read_bytes() if isinstance(source, Path) else source), max_seconds
    )


def samples_of(content):
    with open_sound(io.BytesIO(content), 3600) as sound:
        return np.concatenate(list(sound.samples()))


def seconds(samples, start, end):
    return samples[int(start * SAMPLE_RATE) : int(end * SAMPLE_RATE)]


def index_folder(catalogue, folder, works_from_folders=False, in_process=True):
    """Starting decoder processes takes longer than decoding a few tunes, so most tests do not."""
    labels = discover([folder], works_from_folders).labels
    return ingest(catalogue, labels, read=_read_here) if in_process else ingest(catalogue, labels)


def _read_here(catalogue, places, labels):
    for place in places:
        try:
            audio = decoded(place.path)
        except AudioError as error:
            audio = error
        yield from_file(place, labels[place.path], audio)


def all_tracks(catalogue):
    with catalogue.database.reading() as session:
        return {track.id: track for track in list_tracks(session, "", 1000, 0)[0]}


def candidates(catalogue, source, limit=10, rerank=None):
    audio = as_audio(source) if isinstance(source, np.ndarray) else decoded(source)
    return identify(catalogue, audio, limit, rerank).candidates


def matches(catalogue, source):
    return [found.track.id for found in candidates(catalogue, source) if found.verdict.is_match]


def encode(path, samples, codec, rate=44100, gains=(1, 1), tags=None, container=None, **options):
    """Write samples with FFmpeg, one channel for each gain."""
    layout = {1: "mono", 2: "stereo", 6: "5.1"}[len(gains)]
    channels = np.outer(gains, soxr.resample(samples, SAMPLE_RATE, rate)).astype(np.float32)
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", container, container_options=options) as output:
        output.metadata.update(tags or {})
        stream = output.add_stream(codec, rate, layout=layout)
        stream.bit_rate = 48000 * len(gains)
        for first in range(0, channels.shape[1], 4096):
            block = np.ascontiguousarray(channels[:, first : first + 4096])
            frame = av.AudioFrame.from_ndarray(block, "fltp", layout)
            frame.sample_rate, frame.pts = rate, first
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path
