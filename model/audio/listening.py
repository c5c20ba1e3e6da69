"""A small copy of a recording, for a reviewer to listen to. It is made like a feature."""

import io
from concurrent.futures import ThreadPoolExecutor

import av

from model.arrays import Floats
from model.audio.reading.mixing import mono_frame
from model.units import SAMPLE_RATE

LISTENING_COPY = "listening-copy-1"
BITS_PER_SECOND = 24_000  # at a constant rate, a browser seeks in an MP3 exactly


class ListeningCopy:
    """The very samples that are analysed, so its times are those of a timeline.

    It is encoded on a second thread, while the next samples are decoded.
    """

    def __init__(self) -> None:
        self.file = io.BytesIO()
        self.output = av.open(self.file, "w", "mp3")
        options = {"b": str(BITS_PER_SECOND), "compression_level": "7"}
        self.stream = self.output.add_stream("libmp3lame", SAMPLE_RATE, options, layout="mono")
        self._encoder = ThreadPoolExecutor(1)
        self._encoding = self._encoder.submit(lambda: None)

    def feed(self, samples: Floats) -> None:
        if len(samples):
            self._encoding.result()
            frame = mono_frame(samples.clip(-1, 1), SAMPLE_RATE)
            self._encoding = self._encoder.submit(self._encode, frame)

    def finish(self) -> bytes:
        self._encoding.result()
        self._encoder.shutdown()
        self._encode(None)
        self.output.close()
        return self.file.getvalue()

    def _encode(self, frame: av.AudioFrame | None) -> None:
        assert isinstance(self.stream, av.AudioStream)
        self.output.mux(self.stream.encode(frame))
