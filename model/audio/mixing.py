"""Turn sound of any rate, format and number of channels into mono samples."""

from collections.abc import Iterable, Iterator

import av
import numpy as np
import soxr

from model.arrays import Floats

# Two channels that gain or lose this share of their power when added show how they are wired,
# whatever came before. Wide stereo stays below it.
PLAIN_AGREEMENT = 0.5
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
        self._agreement = [0.0] * (channel_count - 1)  # of each channel with those before it

    def mixed(self, blocks: Iterable[av.AudioFrame]) -> Iterator[Floats]:
        """The mean of the channels, in which one that is wired the wrong way round is turned."""
        for block in blocks:
            yield from self._mix(block)
        yield self._resampled(np.zeros(0, np.float32), last=True)

    def _mix(self, block: av.AudioFrame) -> Iterator[Floats]:
        for frame in self._to_float.resample(block):
            (mono, power), *others = (_bounded(c, self._ceiling) for c in _channels(frame))
            for number, (channel, channel_power) in enumerate(others):
                product = float(channel @ mono)
                is_plain = 2 * abs(product) > PLAIN_AGREEMENT * (power + channel_power)
                if is_plain and product * self._agreement[number] < 0:
                    self._agreement[number] = 0
                self._agreement[number] += product
                is_inverted = self._agreement[number] < 0
                mono = mono - channel if is_inverted else mono + channel
                power += channel_power + 2 * (-product if is_inverted else product)
            self.is_silent = self.is_silent and bool(np.ptp(mono) < SILENT_LEVEL)
            yield self._resampled(mono)

    def _resampled(self, total: Floats, last: bool = False) -> Floats:
        return self._resampler.resample_chunk(total, last) / (len(self._agreement) + 1)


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
    with np.errstate(all="ignore"):
        if not (power := channel @ channel) <= len(channel) * (ceiling / 2) ** 2:
            channel = np.where(abs(channel) < ceiling, channel, 0)
            power = channel @ channel
    return channel, float(power)
