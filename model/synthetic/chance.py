"""Random draws that composing and arranging use all the time."""

from collections.abc import Sequence

from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from model.arrays import Floats


def pick[T](rng: Generator, options: Sequence[T]) -> T:
    """One of the options; repeat an option to favour it. Much faster than `rng.choice`."""
    return options[int(rng.random() * len(options))]


def decibels(rng: Generator, mean: float, spread: float) -> float:
    """A gain whose level in dB is normally distributed."""
    return float(10 ** (rng.normal(mean, spread) / 20))


def wander(rng: Generator, length: int, smoothness: float) -> Floats:
    """Smooth noise with a standard deviation near 1, which changes over `smoothness` steps."""
    return gaussian_filter1d(rng.normal(size=length), smoothness) * 1.88 * smoothness**0.5
