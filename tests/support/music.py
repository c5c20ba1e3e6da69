"""Generated music, in memory and in files."""

from functools import cache
from unittest import mock

import av
import numpy as np
import soxr

from indexer.discovery import discover
from indexer.ingest import ingest
from indexer.search import identify
from indexer.tracks import list_tracks
from model import decoders
from model.audio import Audio, decode
from model.training.synthetic.perform import Reading
from model.training.synthetic.tunes import play_tune, write_wav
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
    return Audio(np.ascontiguousarray(samples, np.float32), {}, "", [])


def seconds(samples, start, end):
    return samples[int(start * SAMPLE_RATE) : int(end * SAMPLE_RATE)]


def index_folder(catalogue, folder, works_from_folders=False, in_process=True):
    """Starting decoder processes takes longer than decoding a few tunes, so most tests do not."""
    labels = discover([folder], works_from_folders).labels
    if not in_process:
        return ingest(catalogue, labels)

    def one_by_one(paths, limit):
        return (decoders._attempt(path, limit) for path in paths)

    with mock.patch.object(decoders, "_in_parallel", one_by_one):
        return ingest(catalogue, labels)


def all_tracks(catalogue):
    with catalogue.database.reading() as session:
        return {track.id: track for track in list_tracks(session, "", 1000, 0)[0]}


def candidates(catalogue, source, limit=10, rerank=100):
    audio = as_audio(source) if isinstance(source, np.ndarray) else decode(source)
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
