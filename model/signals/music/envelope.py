"""How vowels and loudness move. Versions share their words; songs on the same chords do not."""

from functools import cache

import numpy as np
from scipy.ndimage import uniform_filter1d

from model.arrays import Floats, Ints
from model.runtime.kernels import kernel
from model.signals.music.settings import MatchSettings
from model.signals.music.stored_cqt import Packed, scales_of
from model.units import BINS, COLUMNS_PER_FRAME


def spectral_envelope(cqt: Packed, settings: MatchSettings) -> Floats:
    """The moving spectral envelope of a pooled CQT, as float32 (frames, shapes).

    It is scaled so that the product with a frame of an unrelated song has a spread near 1.
    """
    levels, lowest_bin = np.ascontiguousarray(cqt["levels"]), settings.envelope_lowest_bin
    spectra = _spectra(levels, scales_of(cqt), lowest_bin, settings.envelope_blur_bins)
    envelope = spectra @ _cosines(BINS - lowest_bin, settings.envelope_shapes)
    moving = envelope - uniform_filter1d(envelope, settings.envelope_settled_frames, axis=0)
    variances, directions = np.linalg.eigh(moving.T @ moving / len(moving))
    gains = 1 / (variances + variances.sum() / len(variances) + 1e-9)
    spread = np.linalg.norm(variances * gains) ** 0.5 + 1e-3
    return moving @ ((directions * (np.sqrt(gains) / spread)) @ directions.T)


@cache
def _cosines(bins: int, shapes: int) -> Floats:
    cosines = np.cos(np.pi * np.outer(np.arange(bins) + 0.5, np.arange(shapes)) / bins)
    return (cosines / np.linalg.norm(cosines, axis=0)).astype(np.float32)


@kernel(fastmath=True, nogil=True)
def _spectra(levels: Ints, scales: Floats, lowest_bin: int, blur_bins: int) -> Floats:
    """For each frame, the upper bins against their usual level, blurred and compressed."""
    spectra = np.zeros((len(levels) // COLUMNS_PER_FRAME, BINS - lowest_bin), np.float32)
    columns, bins = len(spectra) * COLUMNS_PER_FRAME, spectra.shape[1]
    usual = np.zeros(BINS, np.float32)
    for column in range(columns):
        for k in range(BINS):
            usual[k] += np.float32(levels[column, k]) ** 2 * scales[column]
    usual /= np.float32(max(columns, 1))
    gains = np.float32(1) / (usual[lowest_bin:] + np.float32(1e-3 * usual.mean() + 1e-12))
    lead, share = blur_bins // 2, np.float32(1 / blur_bins)
    padded, blurred = np.zeros(bins + 2 * lead, np.float32), np.empty(bins, np.float32)
    powers = padded[lead:]
    for column in range(columns):
        upper, spectrum = levels[column, lowest_bin:], spectra[column // COLUMNS_PER_FRAME]
        for k in range(bins):
            powers[k] = (np.float32(upper[k]) ** 2 * scales[column] * gains[k]) ** 2
        for k in range(lead):
            padded[lead - 1 - k], powers[bins + k] = powers[k], powers[bins - 1 - k]
        blurred[:] = 0
        for shift in range(blur_bins):
            shifted = padded[shift:]
            for k in range(bins):
                blurred[k] += share * shifted[k]
        for k in range(bins):
            spectrum[k] += np.sqrt(np.sqrt(blurred[k]))
    return spectra
