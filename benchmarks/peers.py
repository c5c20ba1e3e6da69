"""What samesong is measured against. The authors' pipeline and the aligner need essentia."""

from pathlib import Path

import librosa
import torch

from model.arrays import Floats
from model.networks.vinet import VINet
from model.units import HOPS_PER_COLUMN

PEER_RATE = 22050
PEER_TRACKS = 6


def librosa_cqt(samples: Floats) -> Floats:
    hops = abs(librosa.cqt(samples, sr=PEER_RATE, hop_length=512, n_bins=84)).T
    columns = len(hops) // HOPS_PER_COLUMN
    return hops[: columns * HOPS_PER_COLUMN].reshape(columns, HOPS_PER_COLUMN, -1).mean(1)


class Pipelines:
    def __init__(self) -> None:
        self.vinet = VINet().eval()

    def plain(self, file: Path) -> None:
        self._embed(librosa.load(file)[0])

    def authors(self, file: Path) -> None:
        from essentia.standard import MonoLoader

        self._embed(MonoLoader(filename=str(file), sampleRate=PEER_RATE)())

    @torch.inference_mode()
    def _embed(self, samples: Floats) -> None:
        self.vinet(torch.from_numpy(librosa_cqt(samples))[None])


def essentia_alignment(query: Floats, track: Floats) -> None:
    """Of chroma (frames, 12), with essentia's default settings."""
    from essentia.standard import ChromaCrossSimilarity, CoverSongSimilarity

    CoverSongSimilarity()(ChromaCrossSimilarity()(query, track))
