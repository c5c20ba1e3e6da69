"""The spectrogram that peaks are picked from, computed as the samples arrive."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from model.arrays import Floats
from model.runtime.kernels import kernel
from model.signals.peaks.settings import Picking
from model.units import SAMPLE_RATE

# The grid of the stored forms. A longer window helps sustained notes and blurs drums.
WINDOW_SAMPLES, HOP_SAMPLES = 1280, 512
FIRST_BIN, BINS = 18, 510  # 155 Hz to 4.5 kHz
FRAMES_PER_SECOND = SAMPLE_RATE / HOP_SAMPLES
# Frames are worked on in batches that fit the processor's cache, and picked in blocks of a second.
BLOCK_FRAMES = 22
BATCH_FRAMES = 6 * BLOCK_FRAMES
MARGIN_FRAMES = 3  # of context on either side of a batch
SILENT_POWER = 1e-8


@dataclass(frozen=True)
class Batch:
    """Natural logarithms of magnitude, (frames, BINS) float32, with `MARGIN_FRAMES` each side."""

    level: Floats
    contrast: Floats


class Spectrogram:
    """Frame n is centred on sample n * HOP_SAMPLES, however the samples are cut into pieces."""

    def __init__(self, settings: Picking) -> None:
        self.settings = settings
        self._samples = np.zeros(WINDOW_SAMPLES // 2 + MARGIN_FRAMES * HOP_SAMPLES, np.float32)
        self._window = np.hanning(WINDOW_SAMPLES).astype(np.float32)
        self._running_mean: Floats | None = None

    def feed(self, samples: Floats) -> Iterator[Batch]:
        self._samples = np.concatenate([self._samples, samples], dtype=np.float32)
        needed = (BATCH_FRAMES + 2 * MARGIN_FRAMES - 1) * HOP_SAMPLES + WINDOW_SAMPLES
        while len(self._samples) >= needed:
            yield self._batch(self._samples[:needed])
            self._samples = self._samples[BATCH_FRAMES * HOP_SAMPLES :]

    def finish(self) -> Iterator[Batch]:
        yield from self.feed(np.zeros(WINDOW_SAMPLES // 2 + MARGIN_FRAMES * HOP_SAMPLES, "f4"))
        if len(self._samples) >= WINDOW_SAMPLES + 2 * MARGIN_FRAMES * HOP_SAMPLES:
            yield self._batch(self._samples)

    def _batch(self, samples: Floats) -> Batch:
        frames = sliding_window_view(samples, WINDOW_SAMPLES)[::HOP_SAMPLES] * self._window
        settings = self.settings
        level = np.log(_power(fft.rfft(frames).view(np.float32), settings.floor))
        level *= 0.5
        if self._running_mean is None:
            self._running_mean = level[MARGIN_FRAMES:][: 2 * settings.memory_frames].mean(0)
        contrast = _contrast(
            level,
            self._running_mean,
            settings.smoothing,
            settings.memory_frames,
            settings.span_bins,
        )
        return Batch(level, contrast)


@kernel(fastmath=True, nogil=True)
def _power(spectra: Floats, floor: float) -> Floats:
    """From rows of real and imaginary parts."""
    power = np.empty((len(spectra), BINS), np.float32)
    for frame in range(len(spectra)):
        parts, row = spectra[frame, 2 * FIRST_BIN :], power[frame]
        total = np.float32(0)
        for k in range(BINS):
            row[k] = parts[2 * k] * parts[2 * k] + parts[2 * k + 1] * parts[2 * k + 1]
            total += row[k]
        row += np.float32(floor * total / BINS + SILENT_POWER)
    return power


@kernel(fastmath=True, nogil=True)
def _contrast(
    level: Floats, running_mean: Floats, smoothing: float, memory_frames: int, span_bins: int
) -> Floats:
    """Leaves `running_mean` as the next batch needs it."""
    contrast = np.empty_like(level)
    side, middle = np.float32(smoothing), np.float32(1 - 2 * smoothing)
    pace, mean, half = np.float32(1 / memory_frames), running_mean.copy(), span_bins // 2
    padded = np.zeros(BINS + span_bins - 1, np.float32)
    rise, share = padded[half : half + BINS], np.float32(1 / span_bins)
    for frame in range(len(level)):
        if frame == len(level) - 2 * MARGIN_FRAMES:
            running_mean[:] = mean
        before, now = level[max(frame - 1, 0)], level[frame]
        after, row = level[min(frame + 1, len(level) - 1)], contrast[frame]
        for k in range(BINS):
            rise[k] = middle * now[k] + side * (before[k] + after[k]) - mean[k]
            mean[k] += pace * rise[k]
            row[k] = rise[k]
        for k in range(half):
            padded[k], padded[half + BINS + k] = rise[half - k], rise[BINS - 2 - k]
        for shift in range(span_bins):
            shifted = padded[shift:]
            for k in range(BINS):
                row[k] -= share * shifted[k]
    return contrast
