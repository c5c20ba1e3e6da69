"""Generated music, in memory and in files."""

import io
from functools import cache, partial
from pathlib import Path

import av
import numpy as np
import soxr

from indexer.ingest.files.arrivals import from_file
from indexer.ingest.finding.discovery import discover
from indexer.ingest.run import ingest
from indexer.search.queries import Options, identify
from indexer.storage.features import count_lacking
from indexer.storage.tracks import list_tracks
from model.audio.decoding import Audio, decode
from model.audio.images import decode_tracks
from model.audio.reading.stream import open_sound
from model.checkpoints import load_bundled
from model.errors import AudioError
from model.features import extract
from model.signals.music.cqt import CqtExtractor
from model.signals.music.stored_cqt import CQT, unpack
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


bundled = cache(load_bundled)


def as_audio(samples, recogniser=None):
    """It can be either side of a comparison."""
    extractors = (recogniser or bundled()).extractors
    return Audio.of(samples, extractors(query=True) | extractors(query=False))


def cqt_of(audio):
    return unpack(audio.features[CQT])


def streamed_cqt(pieces):
    exact = extract(pieces, {"cqt": partial(CqtExtractor, np.asarray)})["cqt"]
    return np.frombuffer(exact, np.float32).reshape(-1, 84)


def decoded(source, max_seconds=3600, extractors=None):
    """A path or bytes, decoded in this process."""
    file = io.BytesIO(source.read_bytes() if isinstance(source, Path) else source)
    return decode(file, max_seconds, extractors or bundled().extractors(query=True))


def samples_of(content):
    with open_sound(io.BytesIO(content), 3600) as sound:
        return np.concatenate(list(sound.samples()))


def seconds(samples, start, end):
    return samples[int(start * SAMPLE_RATE) : int(end * SAMPLE_RATE)]


def index_folder(catalogue, folder, works_from_folders=False, in_process=True):
    """Starting decoder processes takes longer than decoding a few tunes, so most tests do not."""
    labels = discover([folder], works_from_folders).labels
    return ingest(catalogue, labels, read=read_here) if in_process else ingest(catalogue, labels)


def read_here(catalogue, places, labels):
    extractors = catalogue.models.active().recogniser.extractors(query=False)
    limit = catalogue.settings.max_duration_seconds
    for place in places:
        try:
            with place.path.open("rb") as file:
                audio = decode_tracks(file, limit, extractors, place.sheet)
        except AudioError as error:
            audio = error
        yield from_file(place, labels[place.path], audio)


def tend(catalogue):
    catalogue.indexes.tend(catalogue.models.active().recogniser.signals)


def music_index(catalogue):
    return catalogue.indexes.vectors(catalogue.models.active().recogniser.music)


def lacking(catalogue, name=None):
    return count_lacking(catalogue.database, catalogue.models.named(name).recogniser.kinds)


def all_tracks(catalogue):
    with catalogue.database.reading() as session:
        return {track.id: track for track in list_tracks(session, "", 1000, 0)[0]}


def candidates(catalogue, source, limit=10, rerank=None):
    extractors = catalogue.models.active().recogniser.extractors(query=True)
    if isinstance(source, np.ndarray):
        audio = Audio.of(source, extractors)
    else:
        audio = decoded(source, extractors=extractors)
    return identify(catalogue, audio, Options(limit, rerank)).candidates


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
        stream.cctx.bit_rate = 48000 * len(gains)
        for first in range(0, channels.shape[1], 4096):
            block = np.ascontiguousarray(channels[:, first : first + 4096])
            frame = av.AudioFrame.from_ndarray(block, "fltp", layout)
            frame.sample_rate, frame.pts = rate, first
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path
