"""Give dry voices a room and a band, and make the encoder's input of them. All on one device."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.fft import irfft, rfft
from torch.nn.functional import interpolate, pad

from model.signals.words import mel
from model.signals.words.frames import COLUMNS_PER_FRAME
from model.signals.words.settings import FrameSettings
from model.training.words.singer import REST
from model.units import SAMPLE_RATE

HOPS_PER_FRAME = COLUMNS_PER_FRAME * mel.HOPS_PER_COLUMN
CHUNK_HOPS = FrameSettings.chunk_frames * HOPS_PER_FRAME
# Rooms, filters and speeds are applied to one spectrum of this many samples: a chunk and its echo.
SPECTRUM_SAMPLES = 1 << 18
# Sounds are played at one of these lengths, in sixteenths, which also moves their pitch.
VOICE_STRETCHES, BAND_STRETCHES = (14, 15, 16, 16, 17, 18), (14, 15, 16, 17, 18, 20)
VOICE_DECIBELS = -9, 8  # against the band
WITHOUT_VOICE, WITHOUT_BAND, DISTORTED = 0.06, 0.03, 0.4  # shares of the mixes


class Mixes(NamedTuple):
    levels: Tensor  # uint8 (mixes, columns, 70), as `MelExtractor` would give them
    clearer: Tensor  # the same with a quieter band
    positions: Tensor  # in the text, or negative in a rest: (mixes, frames)


def mixed(voices: Tensor, positions: Tensor, music: Tensor, quieter_decibels: float) -> Mixes:
    """Of (mixes, samples) and (mixes, hops)."""
    with voices.device:
        voices, positions = _rotated(voices.float(), positions)
        is_sung = torch.rand(len(voices), 1) > WITHOUT_VOICE
        stretch, length = _one_of(VOICE_STRETCHES), voices.shape[1]
        positions = _by_frame(positions.where(is_sung, REST), stretch)
        spectra = rfft(voices, SPECTRUM_SAMPLES) * _equaliser(len(voices), 3)
        voices = _played(spectra * _rooms(len(voices)), stretch, length)
        # The level is that of the singing, however long the rests are.
        level = (positions != REST).float().mean(1, keepdim=True).sqrt()
        band = _band(music, len(voices), length)
        band *= (torch.rand_like(level) > WITHOUT_BAND) | ~is_sung
        voices *= level * 10 ** (_between(len(voices), *VOICE_DECIBELS) / 20)
        mix = _levelled(voices + band)
        overdriven = _levelled((mix * _between(len(mix), 0.2, 0.7)).tanh())
        mix = overdriven.where(torch.rand_like(level) < DISTORTED, mix)
        clearer = _levelled(voices + band * 10 ** (-quieter_decibels / 20))
        return Mixes(levels_of(0.1 * mix), levels_of(0.1 * clearer), positions)


def levels_of(samples: Tensor) -> Tensor:
    """`MelExtractor` for a batch (sounds, samples), on their device."""
    window, filters = (torch.tensor(a, device=samples.device) for a in mel.analysis())
    hops = pad(samples, [mel.FFT_SAMPLES // 2] * 2).unfold(1, mel.FFT_SAMPLES, mel.HOP_SAMPLES)
    spectra = rfft(hops[:, :-1] * window)
    power = (spectra.real.square() + spectra.imag.square()) @ filters
    decades = (power + 10.0**mel.LOWEST_DECADE).log10() - mel.LOWEST_DECADE
    columns = decades.unflatten(1, (-1, mel.HOPS_PER_COLUMN)).mean(2)
    return (columns * mel.LEVELS_PER_DECADE).round().clamp(0, 255).byte()


def _rotated(voices: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
    """Otherwise the place in the chunk would tell the place in the text."""
    count, hops = positions.shape
    rows, order = torch.arange(count)[:, None], torch.randint(hops, (count, 1)) + torch.arange(hops)
    by_hop = voices.unflatten(1, (hops, -1))
    return by_hop[rows, order % hops].flatten(1), positions[rows, order % hops]


def _by_frame(positions: Tensor, stretch: int) -> Tensor:
    hops = positions.shape[1]
    played = pad(positions, (0, hops), value=REST)[:, torch.arange(hops) * 16 // stretch]
    frames = played.unflatten(1, (-1, HOPS_PER_FRAME))
    return frames.median(2).values


def _rooms(count: int) -> Tensor:
    """Their frequency responses. Some have an echo."""
    seconds = torch.arange(2 * SAMPLE_RATE) / SAMPLE_RATE
    decay = (-7 * seconds / _between(count, 0.3, 2.6)).exp()
    tails = torch.randn_like(decay) * decay * (seconds > _between(count, 0.01, 0.05))
    responses = tails / tails.norm(dim=1, keepdim=True) * _between(count, 0, 0.8)
    delays = (_between(count, 0.03, 0.45) * SAMPLE_RATE).long()
    responses.scatter_add_(1, delays, _between(count, -1, 0.5).relu())
    spectra: Tensor = rfft(responses, SPECTRUM_SAMPLES)
    return 1 + spectra


def _band(music: Tensor, count: int, length: int) -> Tensor:
    """One or two pieces at once."""
    pieces = []
    for _ in range(2):
        starts = torch.randint(len(music) - SPECTRUM_SAMPLES, (count, 1))
        spectra = rfft(music[starts + torch.arange(SPECTRUM_SAMPLES)].float())
        pieces.append(_played(spectra * _equaliser(count, 6), _one_of(BAND_STRETCHES), length))
    return _levelled(pieces[0] + pieces[1] * _between(count, -1, 1).relu())


def _equaliser(count: int, decibels: float) -> Tensor:
    """Smooth gains for each bin of a spectrum. Most take some bass away, as mixes do."""
    gains = torch.randn(count, 1, 9) * decibels
    gains[:, :, 0] -= _between(count, 0, 1.5 * decibels)
    curves = interpolate(gains, SPECTRUM_SAMPLES // 2 + 1, mode="linear", align_corners=True)
    return (curves[:, 0] / 8.686).exp()


def _played(spectra: Tensor, stretch: int, length: int) -> Tensor:
    return _levelled(irfft(spectra, SPECTRUM_SAMPLES // 16 * stretch)[:, :length])


def _levelled(samples: Tensor) -> Tensor:
    return samples / (samples.std(1, keepdim=True) + 1e-6)


def _between(count: int, low: float, high: float) -> Tensor:
    return torch.empty(count, 1).uniform_(low, high)


def _one_of(options: tuple[int, ...]) -> int:
    return options[torch.randint(len(options), (), device="cpu")]
