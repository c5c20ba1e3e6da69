import errno
import io
import os
import time
from contextlib import closing

import psutil
import pytest

from model.audio import decoders
from model.audio.decoding import decode
from model.errors import AudioError
from model.synthetic.tunes import write_wav
from tests.support.music import decoded, seconds, tune


def crash_at_six_seconds(file, *arguments):
    audio = decode(file, *arguments)
    return os.abort() if audio.duration_seconds == 6 else audio


def hang(file):
    time.sleep(1000)


def make_a_mistake(file):
    raise TypeError("an argument too many")


def fill_the_disk(file):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture
def paths(tmp_path):
    return [write_wav(tmp_path / f"{n}.wav", seconds(tune(1).samples, 0, 4 + n)) for n in range(4)]


@pytest.fixture
def pool():
    with closing(decoders.Decoders()) as pool:
        yield pool


def test_a_crashing_decoder_costs_one_file(pool, paths, monkeypatch):
    monkeypatch.setattr(decoders, "decode", crash_at_six_seconds)
    results = list(pool.decode_all(paths, 60, {}))
    assert "crashed" in str(results.pop(2))
    assert [audio.duration_seconds for audio in results] == [4, 5, 7]


def test_a_hanging_decoder_costs_one_file(pool, paths, monkeypatch):
    before = set(psutil.Process().children())
    with monkeypatch.context() as patch, pytest.raises(AudioError, match="hung"):
        patch.setattr(decoders, "STALL_SECONDS", 1)
        pool.run(hang, paths[0])
    assert not [
        c for c in set(psutil.Process().children()) - before if "spawn_main" in str(c.cmdline())
    ]
    assert pool.decode(paths[0], 60, {}).duration_seconds == 4


def test_a_decoder_that_died_while_idle_costs_nothing(pool, paths):
    pool.decode(paths[0], 60, {})
    pool._idle[0].process.kill()
    pool._idle[0].process.join()
    assert pool.decode(paths[1], 60, {}).duration_seconds == 5


def test_our_own_errors_are_not_blamed_on_the_file(pool, paths):
    with pytest.raises(decoders.DecoderError, match=r"(?s)not in the file.*an argument too many"):
        pool.run(make_a_mistake, paths[0])
    with pytest.raises(OSError, match="No space left"):
        pool.run(fill_the_disk, paths[0])


def test_a_stream_of_many_reads_decodes_as_it_does_here(pool, tmp_path):
    content = write_wav(tmp_path / "a.wav", tune(1).samples).read_bytes()
    assert len(content) > decoders.READ_BYTES
    assert pool.decode(io.BytesIO(content), 600, {}).digest == decoded(content).digest


def test_a_pipe_is_refused_and_not_waited_for(pool, tmp_path):
    os.mkfifo(tmp_path / "pipe.wav")
    assert str(pool.attempt(tmp_path / "pipe.wav", 60, {})) == "not a regular file"
