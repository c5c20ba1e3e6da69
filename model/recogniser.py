"""A model as a whole: a frame encoder, an embedder and their calibration."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from model.alignment import distinctive
from model.arrays import Floats
from model.device import mixed_precision
from model.networks.frames import FrameEncoder
from model.networks.segments import FRAMES_PER_STEP, SegmentEmbedder
from model.networks.vinet import VINet
from model.units import COLUMNS_PER_FRAME
from model.verdict import Calibration

# Silence between the tracks of a batch, longer than either network can see.
GAP_COLUMNS = 32
GAP_FRAMES = 16
# Segments with less music in them than this share of the track's best are not worth indexing.
LEAST_PRESENCE = 0.7
FRAME_LEVELS = 40  # stored frames are whole multiples of 1/40

Embedder = SegmentEmbedder | VINet


@dataclass(frozen=True)
class Analysis:
    """What a model makes of one recording, at the precision in which it is stored."""

    frames: Floats  # (time, 12, depth) float32, ready for alignment
    embeddings: Floats  # (segments, dimensions) float32, of unit length


def pack_frames(frames: Floats) -> bytes:
    return np.rint(frames * FRAME_LEVELS).clip(-127, 127).astype(np.int8).tobytes()


class Recogniser(nn.Module):
    def __init__(self, encoder: FrameEncoder, embedder: Embedder, calibration: Calibration) -> None:
        super().__init__()
        self.encoder, self.embedder, self.calibration = encoder, embedder, calibration
        self.trained_works: frozenset[str] = frozenset()  # on which it must not be judged
        self.eval()

    @property
    def device(self) -> torch.device:
        return self.embedder.out.weight.device

    def with_embedder(self, embedder: VINet) -> "Recogniser":
        """Alignment and verdict stay. The new embedder is uncalibrated, so it only shortlists."""
        calibration = replace(self.calibration, embedding_share=0.0)
        return Recogniser(copy.deepcopy(self.encoder), embedder.to(self.device), calibration)

    def forward(self, cqt: Tensor) -> Tensor:
        """Embed crops (batch, columns, 84) for training, which leaves the encoder as it is."""
        if isinstance(self.embedder, VINet):
            return self.embedder(cqt)
        with torch.no_grad():
            frames = self.encoder(cqt)
        return self.embedder(frames)

    @torch.inference_mode()
    def analyse(self, cqts: Sequence[Floats]) -> list[Analysis]:
        """Analyse a batch of pooled CQTs. A track's result does not depend on the others."""
        tracks = [torch.from_numpy(cqt).to(self.device) for cqt in cqts]
        with mixed_precision(self.device):
            frames = _in_one_pass(self.encoder, tracks, GAP_COLUMNS, COLUMNS_PER_FRAME)
            embeddings = self._embed(tracks, frames)
        return [
            Analysis(
                self.unpack_frames(pack_frames(distinctive(track_frames.cpu().numpy()))),
                vectors.half().float().cpu().numpy(),
            )
            for track_frames, vectors in zip(frames, embeddings, strict=True)
        ]

    def unpack_frames(self, packed: bytes) -> Floats:
        levels = np.frombuffer(packed, np.int8).reshape(-1, 12, self.encoder.depth)
        return levels * np.float32(1 / FRAME_LEVELS)

    def _embed(self, tracks: list[Tensor], frames: list[Tensor]) -> list[Tensor]:
        embedder = self.embedder
        if isinstance(embedder, VINet):
            return [embedder(track[None])[0] for track in tracks]
        embeddings = []
        all_motifs = _in_one_pass(embedder.motifs, frames, GAP_FRAMES, FRAMES_PER_STEP)
        for motifs, track_frames in zip(all_motifs, frames, strict=True):
            energy = track_frames.square().sum((1, 2)).unfold(0, FRAMES_PER_STEP, FRAMES_PER_STEP)
            presence = embedder.cut(energy[None])[0].mean((1, 2))
            segments = embedder.cut(motifs[None])[0][presence >= LEAST_PRESENCE * presence.max()]
            embeddings.append(embedder.embed(embedder.summarise(segments)))
        return embeddings


def _in_one_pass(
    network: Callable[[Tensor], Tensor], tracks: list[Tensor], gap: int, stride: int
) -> list[Tensor]:
    """Run a network once over all tracks, joined by silence: no padding to the longest."""
    silence = tracks[0].new_zeros(gap, *tracks[0].shape[1:])
    pieces = [silence]
    for track in tracks:
        pieces += [track[: len(track) // stride * stride], silence]
    outputs = network(torch.cat(pieces)[None])[0]
    return list(outputs.split([len(piece) // stride for piece in pieces])[1::2])
