"""From the log-mel spectrogram to frames that agree where the same words are sung."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool1d, normalize

from model.runtime.device import convolution_precision
from model.signals.words.frames import COLUMNS_PER_FRAME, DIMENSIONS, FRAME_BYTES, Frames, rows_of
from model.signals.words.mel import BANDS
from model.signals.words.settings import FrameSettings
from model.signals.words.whisper import COLUMNS_PER_TOKEN, WhisperEncoder

TOKENS_PER_STEP, STEPS_PER_FRAME, TAPS = 2, 2, 6
# A CPU is fastest while a chunk stays in its cache.
BATCH_CHUNKS = {"cpu": 1, "cuda": 64}


class Projection(nn.Module):
    """Linear maps that keep the words of Whisper's output, and drop the singer and the band."""

    def __init__(self, settings: FrameSettings) -> None:
        super().__init__()
        self.settled_steps, steps = settings.settled_steps, settings.chunk_frames * STEPS_PER_FRAME
        self.reduce = nn.Linear(settings.width, settings.channels, bias=False)
        # Whisper's output also tells the place in the chunk, by which any two chunks would match.
        self.places = nn.Parameter(torch.zeros(settings.channels, steps))
        self.frames = nn.Conv1d(settings.channels, DIMENSIONS, TAPS, STEPS_PER_FRAME, padding=2)
        self.phrases = nn.Conv1d(DIMENSIONS, settings.phrase_dimensions, settings.phrase_frames)

    def forward(self, steps: Tensor) -> Tensor:
        """From `steps_of` (chunks, steps, width) to (chunks, 96, frames)."""
        reduced = self.reduce(steps).mT - self.places[:, : steps.shape[1]]
        frames: Tensor = self.frames(reduced - running_mean(reduced, self.settled_steps))
        return frames


class WordsNetwork(nn.Module):
    def __init__(self, settings: FrameSettings) -> None:
        super().__init__()
        self.settings = settings
        tokens = settings.chunk_frames * COLUMNS_PER_FRAME // COLUMNS_PER_TOKEN
        self.whisper = WhisperEncoder(settings.width, settings.layers, tokens)
        self.projection = Projection(settings)

    @property
    def device(self) -> torch.device:
        return self.projection.places.device

    def frames(self, mels: Sequence[bytes]) -> list[Frames]:
        """Of each recording's `MelExtractor` bytes. Chunks of one length share their batches."""
        frame_bytes = COLUMNS_PER_FRAME * BANDS
        results = [np.empty((len(mel) // frame_bytes, FRAME_BYTES), np.uint8) for mel in mels]
        by_length = defaultdict(list)
        for mel, rows in zip(mels, results, strict=True):
            for first, length, heard in _chunks(len(rows), self.settings.chunk_frames):
                levels = np.frombuffer(mel, np.uint8, length * frame_bytes, first * frame_bytes)
                by_length[length].append((levels, rows[first + heard : first + length]))
        size = BATCH_CHUNKS.get(self.device.type, BATCH_CHUNKS["cpu"])
        encoded = []
        for chunks in by_length.values():
            for start in range(0, len(chunks), size):
                inputs, outputs = zip(*chunks[start : start + size], strict=True)
                steps = self.steps_of(torch.from_numpy(np.stack(inputs)).unflatten(1, (-1, BANDS)))
                encoded.append((outputs, self.projected(steps)))
        # Fetched last, so that a GPU works while the next batch is gathered.
        for outputs, batch in encoded:
            for rows, own in zip(outputs, batch.cpu().numpy(), strict=True):
                rows[:] = own[-len(rows) :]
        return list(map(Frames, results))

    @torch.no_grad()
    def steps_of(self, levels: Tensor) -> Tensor:
        """Whisper's output for uint8 (chunks, columns, 70), every 0.08 s."""
        with convolution_precision(self.device):
            tokens: Tensor = self.whisper(levels.to(self.device, non_blocking=True))
        return tokens.float().unflatten(1, (-1, TOKENS_PER_STEP)).mean(2)

    @torch.no_grad()
    def projected(self, steps: Tensor) -> Tensor:
        """The rows of each chunk's `Frames`."""
        settings, frames = self.settings, self.projection(steps)
        lengths = running_mean(frames.square().sum(1, keepdim=True).sqrt(), settings.singing_frames)
        span = settings.singing_length - settings.playing_length
        singing = ((lengths[:, 0] - settings.playing_length) / span).clamp(0, 1)
        return rows_of(normalize(frames).mT, singing)


def running_mean(values: Tensor, length: int) -> Tensor:
    """Along the last of three axes."""
    return avg_pool1d(values, length, 1, length // 2, count_include_pad=False)


def _chunks(frames: int, most: int) -> Iterator[tuple[int, int, int]]:
    """Each one's first frame, its length, and how much of it the chunk before has heard.

    The last one reaches back, so that it has as much context as the others.
    """
    length = min(frames, most)
    for start in range(0, frames, most):
        first = min(start, frames - length)
        yield first, length, start - first
