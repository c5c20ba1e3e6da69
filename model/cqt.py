"""The pooled constant-Q transform, on any torch device.

It equals the magnitude of `librosa.cqt` with default settings at 22,050 Hz, averaged over time.
Every octave uses the same twelve filters, on a signal whose rate is halved from one to the next,
so the whole transform is a few matrix products.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from model.arrays import Floats, pitch_to_hz
from model.spectrum import Packed, pack, unpack
from model.units import (
    BINS,
    BINS_PER_OCTAVE,
    HOP_SAMPLES,
    HOPS_PER_COLUMN,
    LOWEST_PITCH,
    OCTAVES,
    SAMPLE_RATE,
)

FILTER_TAPS = 128
# librosa drops this share of each filter's spectrum. Networks trained on its output notice.
DROPPED_SPECTRUM = 0.01
# The half-band low-pass reaches this far each way: 60 dB down where aliases would be heard.
HALVING_REACH = 24
HALVING_BLOCK = 32
REACH_COLUMNS = 6  # how far the lowest filter and the halvings before it see
STRETCH_COLUMNS = 1024


def pooled_cqt(samples: Floats, device: torch.device | str = "cpu") -> Floats:
    """Turn mono float32 samples at `SAMPLE_RATE` into magnitudes of shape (columns, 84).

    What does not fill a last column is dropped.
    """
    filters, halving = _matrices(torch.device(device))
    signal = torch.from_numpy(samples).to(device)
    columns = (1 + len(signal) // HOP_SAMPLES) // HOPS_PER_COLUMN
    hops = columns * HOPS_PER_COLUMN
    magnitudes = signal.new_empty(hops, OCTAVES, BINS_PER_OCTAVE)
    for depth in range(OCTAVES):
        if depth:
            signal = _halve(signal, halving)
        windows = _windows(signal, FILTER_TAPS // 2, FILTER_TAPS, HOP_SAMPLES >> depth, hops)
        real, imaginary = (windows @ filters).square_().chunk(2, dim=1)
        magnitudes[:, -1 - depth] = ((real + imaginary) * 2**depth).sqrt_()
    return magnitudes.view(columns, HOPS_PER_COLUMN, BINS).mean(1).cpu().numpy()


def stored_cqt(samples: Floats, device: torch.device | str = "cpu") -> Floats:
    """The pooled CQT as it comes back from storage, so that a file and its track agree."""
    return unpack(pack(pooled_cqt(samples, device)))


def streamed_cqt(pieces: Iterable[Floats], device: torch.device | str = "cpu") -> Packed:
    """The packed CQT of samples that come piece by piece, of which only a stretch is held."""
    step = HOP_SAMPLES * HOPS_PER_COLUMN
    parts = []
    held: list[Floats] = []
    size = context = 0  # `context` columns at the start of `held` have been given out already
    for piece in pieces:
        held.append(piece)
        size += len(piece)
        if size >= STRETCH_COLUMNS * step:
            samples = np.concatenate(held)
            end = size // step - REACH_COLUMNS
            parts.append(pack(pooled_cqt(samples, device)[context:end]))
            held, context = [samples[(end - REACH_COLUMNS) * step :]], REACH_COLUMNS
            size = len(held[0])
    return np.concatenate([*parts, pack(pooled_cqt(np.concatenate(held), device)[context:])])


def _windows(signal: Tensor, lead: int, width: int, step: int, count: int) -> Tensor:
    """Cut `count` windows, of which the first starts `lead` samples before the signal."""
    return pad(signal, (lead, width + step)).unfold(0, width, step)[:count]


def _halve(signal: Tensor, halving: Tensor) -> Tensor:
    length = -(-len(signal) // 2)
    blocks = -(-length // HALVING_BLOCK)
    windows = _windows(signal, HALVING_REACH, len(halving), 2 * HALVING_BLOCK, blocks)
    return (windows @ halving).flatten()[:length]


@cache
def _matrices(device: torch.device) -> tuple[Tensor, Tensor]:
    return (
        torch.tensor(_top_octave_filters(), dtype=torch.float32, device=device),
        torch.tensor(_halving_matrix(), dtype=torch.float32, device=device),
    )


def _top_octave_filters() -> Floats:
    """Real, then imaginary parts: (128, 24). Designed at twice our rate, as librosa's are."""
    size = 2 * FILTER_TAPS
    step = 2 ** (2 / BINS_PER_OCTAVE)
    quality = (step + 1) / (step - 1)
    pitches = LOWEST_PITCH + np.arange(BINS - BINS_PER_OCTAVE, BINS)
    filters = []
    for cycles_per_sample in pitch_to_hz(pitches) / (2 * SAMPLE_RATE):
        length = quality / cycles_per_sample
        times = np.arange(-length // 2, length // 2)
        window = np.hanning(len(times) + 1)[:-1]
        wave = window / window.sum() * np.exp(2j * np.pi * cycles_per_sample * times)
        lead = (size - len(wave)) // 2
        spectrum = np.fft.fft(np.pad(wave, (lead, size - lead - len(wave))))[: size // 2 + 1]
        weakest = np.argsort(abs(spectrum))
        share = np.cumsum(abs(spectrum[weakest])) / abs(spectrum).sum()
        spectrum[weakest[share < DROPPED_SPECTRUM]] = 0
        filters.append(np.fft.fft(spectrum, size)[::2] * np.sqrt(length) / FILTER_TAPS)
    return np.concatenate([np.real(filters), np.imag(filters)]).T


def _halving_matrix() -> Floats:
    """A low-pass and decimation by two for one block. A one-channel convolution is far slower."""
    offsets = np.arange(-HALVING_REACH, HALVING_REACH + 1)
    taps = np.sinc(offsets / 2) * np.kaiser(len(offsets), 6.0)
    matrix = np.zeros((2 * (HALVING_BLOCK + HALVING_REACH), HALVING_BLOCK))
    for output in range(HALVING_BLOCK):
        matrix[2 * output : 2 * output + len(taps), output] = taps / taps.sum()
    return matrix
