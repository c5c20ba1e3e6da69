"""The music signal's networks, from pooled CQTs to frames and embeddings."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from model.arrays import Floats
from model.networks.frames import SILENCE, FrameEncoder
from model.networks.segments import FRAMES_PER_STEP, SegmentEmbedder
from model.networks.vinet import VINet
from model.runtime.device import convolution_precision, mixed_precision
from model.signals.music.alignment import Aligner, whitened
from model.signals.music.frames import Frames, from_levels
from model.signals.music.repeats import blend_repeats
from model.signals.music.settings import AlignmentSettings, FrameSettings
from model.units import COLUMNS_PER_FRAME

# Silence between the tracks of a batch, longer than either network can see.
GAP_COLUMNS = 32
GAP_FRAMES = 16
LENGTH_GAPS = 2  # a batch is filled up to a multiple of this many gaps

Embedder = SegmentEmbedder | VINet


class Analyser(nn.Module):
    """A track's results do not depend on the other tracks of its batch."""

    # Generated songs that stand for unrelated music, as int8 (songs, time, 12, depth). They are
    # fixed, so that a pair gets the same fit in any catalogue.
    background: Tensor
    # Embeddings of generated songs and loops, as int8 (n, dimensions). There may be none.
    hubs: Tensor

    def __init__(
        self,
        encoder: FrameEncoder,
        embedder: Embedder,
        background: Tensor,
        hubs: Tensor,
        settings: FrameSettings,
        alignment: AlignmentSettings,
    ) -> None:
        super().__init__()
        self.register_buffer("background", background)
        self.register_buffer("hubs", hubs)
        self.encoder, self.embedder = encoder, embedder
        self.settings, self.alignment = settings, alignment
        self.eval()

    @property
    def device(self) -> torch.device:
        return self.background.device

    @torch.inference_mode()
    def activations(self, cqts: Sequence[Floats]) -> list[Floats]:
        """The encoder's output, each float32 (time, 12, depth + 1) with the melody last."""
        tracks = self._tensors(cqts)
        with convolution_precision(self.device):
            outputs = _in_one_pass(self.encoder.with_melody, tracks, GAP_COLUMNS, COLUMNS_PER_FRAME)
        return [frames.cpu().numpy() for frames in map(_unless_silent, outputs, tracks)]

    def harmony(self, activations: Floats) -> Floats:
        """What both alignment and the segment embedder start from: (time, 12, depth)."""
        return blend_repeats(self._lifted(activations[..., :-1]), self.settings)

    def frames(self, harmony: Floats, sung: Floats) -> Frames:
        even = whitened(harmony, self.settings, self.settings.evening)
        return Frames.measure(even, sung, self._unrelated, self.settings.least_total)

    def embedder_inputs(self, cqts: Sequence[Floats]) -> Sequence[Floats]:
        """What the embedder is given of each track, in training and in search alike."""
        if isinstance(self.embedder, VINet):
            return cqts
        return list(map(self.harmony, self.activations(cqts)))

    def embed(self, cqts: Sequence[Floats]) -> list[Floats]:
        """The embeddings alone. On a CPU they are always computed in float32."""
        return self.embeddings(self.embedder_inputs(cqts), exact=True)

    @torch.inference_mode()
    def embeddings(self, inputs: Sequence[Floats], exact: bool = False) -> list[Floats]:
        """Each float32 (segments, dimensions), as it is stored. A length is a weight, up to 1."""
        embedder = self.embedder
        if isinstance(embedder, VINet):
            embeddings = list(embedder.embed(inputs, exact))
        else:
            with mixed_precision(self.device):
                embeddings = _segments(
                    embedder, self._tensors(inputs), self.settings.least_presence
                )
        return [self._weighed(vectors).half().float().cpu().numpy() for vectors in embeddings]

    def _tensors(self, arrays: Sequence[Floats]) -> list[Tensor]:
        return [torch.from_numpy(array).to(self.device) for array in arrays]

    def _lifted(self, frames: Floats) -> Floats:
        """Faint frames come back in a recording that has music. Mere talk stays silent."""
        strength = np.sqrt(np.einsum("ijk,ijk->i", frames, frames))[:, None, None]
        if (strength > self.settings.music_strength).mean() < self.settings.least_music_share:
            return frames.copy()
        return frames * (strength + 1e-3) ** -self.settings.lift

    def _weighed(self, embeddings: Tensor) -> Tensor:
        settings = self.settings
        if len(self.hubs) < settings.nearest_hubs:
            return embeddings
        products = embeddings @ self._hub_directions.to(embeddings.device).T
        hubness = products.topk(settings.nearest_hubs).values.mean(1, keepdim=True)
        surplus = hubness.clamp(min=settings.least_hubness) / settings.least_hubness
        return embeddings * surplus**-settings.hubness_exponent

    @cached_property
    def _hub_directions(self) -> Tensor:
        return normalize(self.hubs.float())

    @cached_property
    def _unrelated(self) -> list[Aligner]:
        songs = self.background.cpu().numpy()
        return [Aligner(from_levels(song), self.alignment) for song in songs]


def _segments(embedder: SegmentEmbedder, frames: list[Tensor], presence: float) -> list[Tensor]:
    embeddings = []
    all_motifs = _in_one_pass(embedder.motifs, frames, GAP_FRAMES, FRAMES_PER_STEP)
    for motifs, track_frames in zip(all_motifs, frames, strict=True):
        energy = track_frames.square().sum((1, 2)).unfold(0, FRAMES_PER_STEP, FRAMES_PER_STEP)
        levels = embedder.cut(energy[None])[0].mean((1, 2))
        segments = embedder.cut(motifs[None])[0][levels >= presence * levels.max()]
        embeddings.append(embedder.embed(embedder.summarise(segments)))
    return embeddings


def _unless_silent(frames: Tensor, cqt: Tensor) -> Tensor:
    """All digital silence gets the same frame, by which two long pauses would match."""
    levels = cqt.unfold(-2, COLUMNS_PER_FRAME, COLUMNS_PER_FRAME).mean((-2, -1))
    return frames * (levels > SILENCE)[..., None, None]


def _in_one_pass(
    network: Callable[[Tensor], Tensor], tracks: list[Tensor], gap: int, stride: int
) -> list[Tensor]:
    """Run a network once over all tracks, joined by silence: no padding to the longest."""
    silence = tracks[0].new_zeros(gap, *tracks[0].shape[1:])
    pieces = [silence]
    for track in tracks:
        pieces += [track[: len(track) // stride * stride], silence]
    # Kernels are compiled for each length, so few lengths should occur.
    filling = -sum(map(len, pieces)) % (LENGTH_GAPS * gap)
    pieces[-1] = silence.new_zeros(gap + filling, *silence.shape[1:])
    outputs = network(torch.cat(pieces)[None])[0]
    return list(outputs.split([len(piece) // stride for piece in pieces])[1::2])
