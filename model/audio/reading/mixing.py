"""Turn sound of any rate, format and number of channels into mono samples."""

from collections.abc import Iterable, Iterator

import av
import numpy as np
import soxr

from model.arrays import Floats

# Two channels cancel by the share of their power that is lost when they are added. A change of
# wiring shows in one block that cancels wholly, or in several that together exceed by a margin
# what the widest stereo does, such as a piano between spaced microphones.
WHOLLY_CANCELLING, WIDE_STEREO_CANCELLING, CANCELLING_MARGIN = 0.95, 0.4, 1.2
# Lossy codecs give silence back as values far below this. The quietest 24-bit sound is above it.
SILENT_LEVEL = 1e-8
# A float file may have any scale, but damage to a lossy one can decode as a deafening blast.
FLOAT_CEILING, LOSSY_CEILING = 1e9, 2.0


class MonoMixer:
    def __init__(
        self, rate: int, channel_count: int, target_rate: int, is_lossy: bool = False
    ) -> None:
        self._ceiling = LOSSY_CEILING if is_lossy else FLOAT_CEILING
        self.is_silent = True  # so far
        self._to_float = av.AudioResampler(format="flt" if channel_count > 7 else "fltp")
        self._resampler = soxr.ResampleStream(rate, target_rate, 1)
        self._wirings = [_Wiring() for _ in range(channel_count - 1)]

    def mixed(self, blocks: Iterable[av.AudioFrame]) -> Iterator[Floats]:
        """The mean of the channels, in which one that is wired the wrong way round is turned."""
        for block in blocks:
            yield from self._mix(block)
        yield self._resampled(np.zeros(0, np.float32), last=True)

    def _mix(self, block: av.AudioFrame) -> Iterator[Floats]:
        for frame in self._to_float.resample(block):
            (mono, power), *others = (_bounded(c, self._ceiling) for c in _channels(frame))
            for wiring, (channel, channel_power) in zip(self._wirings, others, strict=True):
                product = float(channel @ mono)
                power += channel_power
                is_inverted = wiring.is_inverted(product, power)
                mono = mono - channel if is_inverted else mono + channel
                power += 2 * (-product if is_inverted else product)
            self.is_silent = self.is_silent and bool(np.ptp(mono) < SILENT_LEVEL)
            yield self._resampled(mono)

    def _resampled(self, total: Floats, last: bool = False) -> Floats:
        return self._resampler.resample_chunk(total, last) / (len(self._wirings) + 1)


class _Wiring:
    """Of one channel against the sum of those before it."""

    def __init__(self) -> None:
        self._agreement = self._excess = 0.0

    def is_inverted(self, product: float, power: float) -> bool:
        """From the next block's dot product of the two, and their sum of squares."""
        contrary = product if self._agreement < 0 else -product
        cancelling = 2 * contrary / power if power > 0 else 0
        self._excess = max(self._excess + cancelling - WIDE_STEREO_CANCELLING, 0)
        if cancelling > WHOLLY_CANCELLING or self._excess > CANCELLING_MARGIN:
            self._agreement = self._excess = 0.0
        self._agreement += product
        return self._agreement < 0


def mono_frame(samples: Floats, rate: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
    frame.sample_rate = rate
    return frame


def _channels(frame: av.AudioFrame) -> list[Floats]:
    """Views of a float frame."""
    if frame.format.is_planar:
        return [
            np.frombuffer(memoryview(plane), np.float32, frame.samples) for plane in frame.planes
        ]
    # PyAV reads past the end of its list of planes from the eighth on.
    return list(frame.to_ndarray().reshape(frame.samples, -1).T.astype(np.float32, "C"))


def _bounded(channel: Floats, ceiling: float) -> tuple[Floats, float]:
    """The channel with 0 in place of NaN and absurd values, and its sum of squares."""
    # Unlike `@`, vdot lets a sum overflow without a warning.
    if (power := float(np.vdot(channel, channel))) <= len(channel) * (ceiling / 2) ** 2:
        return channel, power
    channel = np.where(abs(channel) < ceiling, channel, 0)
    return channel, float(channel @ channel)
