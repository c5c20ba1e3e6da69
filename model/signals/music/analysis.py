"""The music signal's networks, from pooled CQTs to frames and embeddings."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from model.arrays import Floats, Ints
from model.networks.frames import SILENCE, FrameEncoder
from model.networks.segments import FRAMES_PER_STEP, SegmentEmbedder
from model.networks.vinet import VINet
from model.runtime.batching import end_to_end, round_up
from model.runtime.device import convolution_precision, mixed_precision
from model.signals.music.alignment import Aligner, whitened
from model.signals.music.frames import Frames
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
        joined, places = _joined(cqts, GAP_COLUMNS, COLUMNS_PER_FRAME, self.device)
        with convolution_precision(self.device):
            output = self.encoder.with_melody(joined[None])[0]
        frames = _unless_silent(output, joined).cpu().numpy()
        return [frames[place] for place in places]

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
        if isinstance(self.embedder, VINet):
            vectors, counts = self.embedder.embed(inputs, exact)[:, 0], [1] * len(inputs)
        else:
            precision = (mixed_precision if exact else convolution_precision)(self.device)
            vectors, counts = self._segments(self.embedder, inputs, precision)
        stored = self._weighed(vectors).half().float().cpu().numpy()
        return np.split(stored, np.cumsum(counts[:-1], dtype=int))

    def _segments(
        self, embedder: SegmentEmbedder, tracks: Sequence[Floats], precision: torch.autocast
    ) -> tuple[Tensor, list[int]]:
        """The vectors of all tracks' segments, and how many each track has."""
        joined, places = _joined(tracks, GAP_FRAMES, FRAMES_PER_STEP, self.device)
        with precision:
            motifs = embedder.motifs(joined[None])[0].float()
        segments = [
            place.start + self._present(track, embedder.places(place.stop - place.start))
            for track, place in zip(tracks, places, strict=True)
        ]
        # Only a track that is shorter than a segment has a length of its own.
        runs = (np.vstack(list(run)) for _, run in groupby(segments, lambda own: own.shape[1]))
        summaries = torch.cat([embedder.summarise(motifs[run]) for run in runs])
        return embedder.embed(summaries), list(map(len, segments))

    def _present(self, frames: Floats, segments: Ints) -> Ints:
        """The segments that are not much fainter than the track's strongest."""
        steps = frames[: (segments.max() + 1) * FRAMES_PER_STEP].reshape(segments.max() + 1, -1)
        levels = np.einsum("ij,ij->i", steps, steps)[segments].mean(1)
        return segments[levels >= self.settings.least_presence * levels.max()]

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
        return [Aligner(song, self.alignment) for song in songs]


def _unless_silent(frames: Tensor, cqt: Tensor) -> Tensor:
    """All digital silence gets the same frame, by which two long pauses would match."""
    levels = cqt.unfold(-2, COLUMNS_PER_FRAME, COLUMNS_PER_FRAME).mean((-2, -1))
    return frames * (levels > SILENCE)[..., None, None]


def _joined(
    tracks: Sequence[Floats], gap: int, stride: int, device: torch.device
) -> tuple[Tensor, list[slice]]:
    """All tracks as one, with silence around each, and their places in a network's output."""
    lengths = np.array([len(track) for track in tracks]) // stride * stride
    ends = (gap + lengths).cumsum()
    whole = [track[:length] for track, length in zip(tracks, lengths, strict=True)]
    # Kernels are compiled for each length, so few lengths should occur.
    total = round_up(ends[-1] + gap, LENGTH_GAPS * gap)
    places = list(map(slice, (ends - lengths) // stride, ends // stride))
    return end_to_end(whole, ends - lengths, int(total), device), places
