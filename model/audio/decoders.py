"""Decode in other processes, where a crash or a hang costs one file. Imports no torch."""

import atexit
import io
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from importlib.machinery import ModuleSpec
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, BinaryIO, Concatenate

from model.audio.decoding import Audio, decode
from model.errors import AudioError
from model.features import Extractors
from model.runtime.processes import ahead, core_count, follow_parent, spawning

FILES_AHEAD_PER_DECODER = 2
READ_BYTES = 1 << 20
STALL_SECONDS = 60  # a decoder that takes this long over one read's worth has hung
_STARTING = threading.Lock()

Source = Path | BinaryIO


class DecoderError(Exception):
    """A mistake in our own code or installation. It ends the work, and blames no file."""


class Decoders:
    """As many processes as there are callers at once. They start when needed, and stay."""

    def __init__(self) -> None:
        self._idle: list[_Decoder] = []

    def start(self) -> None:
        """Have one ready for the first file, with the compiled kernels' runtime loaded."""
        if not self._idle:
            self._idle.append(_Decoder(warm=True))

    def decode(self, source: Source, max_seconds: float, extractors: Extractors) -> Audio:
        return self.run(decode, source, max_seconds, extractors)

    def attempt(self, path: Path, max_seconds: float, extractors: Extractors) -> Audio | AudioError:
        try:
            return self.decode(path, max_seconds, extractors)
        except AudioError as error:
            return error

    def decode_all(
        self, paths: Iterable[Path], max_seconds: float, extractors: Extractors
    ) -> Iterator[Audio | AudioError]:
        """Each file's sound, or what is wrong with it, in order."""
        return on_all_cores(lambda path: self.attempt(path, max_seconds, extractors), paths)

    def run[**P, T](
        self,
        task: Callable[Concatenate[BinaryIO, P], T],
        source: Source,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T:
        """Call `task` on the file in a decoder, which reads it through this process."""
        if isinstance(source, Path) and os.path.exists(source) and not os.path.isfile(source):
            raise AudioError("not a regular file")  # opening a pipe would wait for ever
        decoder = self._take()
        try:
            with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
                outcome = decoder.call(file, (task, args, kwargs))
        except (EOFError, ConnectionError):
            if not decoder.has_started:
                raise DecoderError("the decoder could not start; its error is above") from None
            raise AudioError("the decoder crashed on this file") from None
        except OSError as error:
            raise AudioError(f"cannot be read: {error.strerror}") from error
        finally:
            if decoder.busy:
                decoder.stop()
            else:
                self._idle.append(decoder)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def close(self) -> None:
        while self._idle:
            self._idle.pop().stop()

    def _take(self) -> "_Decoder":
        while True:
            try:
                decoder = self._idle.pop()
            except IndexError:
                return _Decoder()
            if decoder.process.is_alive():
                return decoder
            decoder.stop()


def on_all_cores[Item, T](read: Callable[[Item], T], items: Iterable[Item]) -> Iterator[T]:
    """Results in order and in bounded memory, from a function that waits for a decoder."""
    with ThreadPoolExecutor(core_count()) as pool:
        started = (pool.submit(read, item) for item in items)
        for task in ahead(started, FILES_AHEAD_PER_DECODER * core_count()):
            yield task.result()


class _Decoder:
    def __init__(self, warm: bool = False) -> None:
        self.connection, theirs = spawning().Pipe()
        self.process = spawning().Process(target=_serve, args=(theirs, warm), name="decoder")
        with _main_left_out():
            self.process.start()
        theirs.close()
        self.busy = self.has_started = False
        atexit.register(self.stop)

    def call(self, file: BinaryIO, request: object) -> Any:
        size = file.seek(0, os.SEEK_END)
        self.busy = True
        self.connection.send((size, request))
        while self.connection.poll(STALL_SECONDS if self.has_started else None):
            finished, message = self.connection.recv()
            self.has_started = True
            if message is None and not finished:
                continue
            if finished:
                self.busy = False
                return message
            position, count = message
            file.seek(position)
            self.connection.send_bytes(file.read(count))
        raise AudioError("the decoder hung on this file")

    def stop(self) -> None:
        atexit.unregister(self.stop)
        self.process.kill()
        self.process.join()
        self.connection.close()


@contextmanager
def _main_left_out() -> Iterator[None]:
    """A spawned process runs its parent's main script again, unless that is named `__main__`.

    A decoder needs nothing of it, and a script that imports samesong may not expect a second run.
    """
    main = sys.modules["__main__"]
    with _STARTING:
        own, main.__spec__ = getattr(main, "__spec__", None), ModuleSpec("__main__", None)
        try:
            yield
        finally:
            main.__spec__ = own


def _serve(connection: Connection, warm: bool) -> None:
    follow_parent()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a server finishes its requests after one
    if warm:
        from model.runtime.kernels import warm_up

        warm_up()
    while True:
        try:
            size, (task, args, kwargs) = connection.recv()
        except EOFError:
            return
        connection.send((False, None))  # all is imported: from here on, a crash is the file's
        try:
            outcome = task(
                io.BufferedReader(_ParentsFile(connection, size), READ_BYTES), *args, **kwargs
            )
        except (AudioError, OSError) as error:  # the file is read by the parent, so this is a write
            outcome = error
        except Exception:
            outcome = DecoderError(
                f"a fault in samesong, not in the file:\n{traceback.format_exc()}"
            )
        connection.send((True, outcome))


class _ParentsFile(io.RawIOBase):
    def __init__(self, connection: Connection, size: int) -> None:
        self.connection, self.size, self.position = connection, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self.position = max(offset + (0, self.position, self.size)[whence], 0)
        return self.position

    def readinto(self, buffer: Any) -> int:
        if self.position >= self.size:
            return 0
        self.connection.send((False, (self.position, len(buffer))))
        count = self.connection.recv_bytes_into(buffer)
        self.position += count
        return count
