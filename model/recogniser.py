"""A model as a whole: a frame encoder, an embedder and their calibration."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from model.arrays import Floats
from model.matching.verdict import Calibration
from model.networks.frames import SILENCE, FrameEncoder
from model.networks.segments import FRAMES_PER_STEP, SegmentEmbedder
from model.networks.vinet import VINet
from model.runtime.device import convolution_precision, mixed_precision
from model.signals.music.alignment import Aligner, distinctive
from model.signals.music.frames import Outline, from_levels
from model.signals.music.repeats import blend_repeats
from model.units import COLUMNS_PER_FRAME

# Silence between the tracks of a batch, longer than either network can see.
GAP_COLUMNS = 32
GAP_FRAMES = 16
# Segments with less music in them than this share of the track's best are not worth indexing.
LEAST_PRESENCE = 0.7
LEAST_MUSIC_SHARE = 0.15
LIFT = 0.8  # 0 leaves faint frames as they are, and 1 makes them as strong as any
# A segment counts for less, the closer its nearest commonplaces are: it is near every song.
NEAREST_COMMONPLACES = 10
LEAST_CROWDING, CROWDING_EXPONENT = 0.25, 0.75

Embedder = SegmentEmbedder | VINet


@dataclass(frozen=True)
class Analysis:
    """What a model makes of one recording, at the precision in which it is stored."""

    outline: Outline
    embeddings: Floats  # (segments, dimensions) float32; the length, up to 1, is the weight


class Recogniser(nn.Module):
    # Generated songs that stand for unrelated music, as int8 (songs, time, 12, depth). They are
    # fixed, so that a pair gets the same fit in any catalogue.
    background: Tensor
    # Embeddings of generated songs and loops, as int8 (n, dimensions). There may be none.
    commonplaces: Tensor

    def __init__(
        self,
        encoder: FrameEncoder,
        embedder: Embedder,
        background: Tensor,
        calibration: Calibration,
        commonplaces: Tensor | None = None,
    ) -> None:
        super().__init__()
        self.register_buffer("background", background)
        if commonplaces is None:
            commonplaces = background.new_zeros(0, embedder.dimensions)
        self.register_buffer("commonplaces", commonplaces)
        self.encoder, self.embedder, self.calibration = encoder, embedder, calibration
        self.trained_works: frozenset[str] = frozenset()  # on which it must not be judged
        self.eval()

    @property
    def device(self) -> torch.device:
        return self.embedder.out.weight.device

    def with_embedder(self, embedder: VINet) -> "Recogniser":
        """Alignment and verdict stay. The new embedder is uncalibrated, so it only shortlists."""
        calibration = replace(self.calibration, embedding_weight=0.0)
        encoder = copy.deepcopy(self.encoder)
        return Recogniser(encoder, embedder.to(self.device), self.background, calibration)

    def forward(self, cqt: Tensor) -> Tensor:
        """Embed crops (batch, columns, 84) for training, which leaves the encoder as it is."""
        if isinstance(self.embedder, VINet):
            return self.embedder(cqt)
        with torch.no_grad():
            frames = _lift_faint(_unless_silent(self.encoder(cqt), cqt))
        return self.embedder(frames)

    def analyse(self, cqts: Sequence[Floats]) -> list[Analysis]:
        """Analyse a batch of pooled CQTs. A track's result does not depend on the others."""
        return self.analyse_frames(cqts, self.frames(cqts))

    def embed(self, cqts: Sequence[Floats]) -> list[Floats]:
        """The embeddings of `analyse` alone. On a CPU they are always computed in float32."""
        if isinstance(self.embedder, VINet):
            return self._embed(cqts, [], mixed_precision)
        return self._embed(cqts, list(map(self._cleaned, self.frames(cqts))))

    @torch.inference_mode()
    def frames(self, cqts: Sequence[Floats]) -> list[Tensor]:
        """Each (time, 12, depth + 1), with the melody last."""
        tracks = [torch.from_numpy(cqt).to(self.device) for cqt in cqts]
        with mixed_precision(self.device):
            frames = _in_one_pass(self.encoder.with_melody, tracks, GAP_COLUMNS, COLUMNS_PER_FRAME)
        return list(map(_unless_silent, frames, tracks))

    def analyse_frames(self, cqts: Sequence[Floats], frames: list[Tensor]) -> list[Analysis]:
        """The rest of `analyse`, for a caller that has the frames of a longer recording."""
        cleaned = list(map(self._cleaned, frames))
        outlines = map(self._outline, cleaned, frames)
        return list(map(Analysis, outlines, self._embed(cqts, cleaned)))

    def _outline(self, cleaned: Floats, frames: Tensor) -> Outline:
        melody = frames[..., -1].cpu().numpy() if self.encoder.sung else None
        return Outline.measure(
            distinctive(cleaned, self.calibration.evening), melody, self._unrelated
        )

    def _cleaned(self, frames: Tensor) -> Floats:
        return blend_repeats(
            _lift_faint(frames[..., :-1]).cpu().numpy(), self.calibration.repeat_weight
        )

    @cached_property
    def _common_directions(self) -> Tensor:
        return normalize(self.commonplaces.float())

    @cached_property
    def _unrelated(self) -> list[Aligner]:
        return [Aligner(from_levels(song)) for song in self.background.cpu().numpy()]

    @torch.inference_mode()
    def _embed(
        self,
        cqts: Sequence[Floats],
        frames: list[Floats],
        precision: Callable[[torch.device], torch.autocast] = convolution_precision,
    ) -> list[Floats]:
        embedder = self.embedder
        if isinstance(embedder, VINet):
            with precision(self.device):
                tracks = (torch.from_numpy(cqt).to(self.device) for cqt in cqts)
                embeddings = [embedder(track[None])[0] for track in tracks]
        else:
            with mixed_precision(self.device):
                embeddings = _segments(
                    embedder, [torch.from_numpy(f).to(self.device) for f in frames]
                )
        return [self._weighed(vectors).half().float().cpu().numpy() for vectors in embeddings]

    def _weighed(self, embeddings: Tensor) -> Tensor:
        if len(self.commonplaces) < NEAREST_COMMONPLACES:
            return embeddings
        products = embeddings @ self._common_directions.to(embeddings.device).T
        crowding = products.topk(NEAREST_COMMONPLACES).values.mean(1, keepdim=True)
        return (
            embeddings * (LEAST_CROWDING / crowding.clamp(min=LEAST_CROWDING)) ** CROWDING_EXPONENT
        )


def _segments(embedder: SegmentEmbedder, frames: list[Tensor]) -> list[Tensor]:
    embeddings = []
    all_motifs = _in_one_pass(embedder.motifs, frames, GAP_FRAMES, FRAMES_PER_STEP)
    for motifs, track_frames in zip(all_motifs, frames, strict=True):
        energy = track_frames.square().sum((1, 2)).unfold(0, FRAMES_PER_STEP, FRAMES_PER_STEP)
        presence = embedder.cut(energy[None])[0].mean((1, 2))
        segments = embedder.cut(motifs[None])[0][presence >= LEAST_PRESENCE * presence.max()]
        embeddings.append(embedder.embed(embedder.summarise(segments)))
    return embeddings


def _unless_silent(frames: Tensor, cqt: Tensor) -> Tensor:
    """All digital silence gets the same frame, by which two long pauses would match."""
    levels = cqt.unfold(-2, COLUMNS_PER_FRAME, COLUMNS_PER_FRAME).mean((-2, -1))
    return frames * (levels > SILENCE)[..., None, None]


def _lift_faint(frames: Tensor) -> Tensor:
    """The encoder takes rap and drum breaks for talk and noise, and all but silences them.

    In a recording that has music elsewhere, they are brought back. Mere talk stays silent.
    """
    presence = frames.square().sum((-2, -1), keepdim=True).sqrt()
    has_music = (presence > 0.5).float().mean(-3, keepdim=True) >= LEAST_MUSIC_SHARE
    return torch.where(has_music, frames * (presence + 1e-3) ** -LIFT, frames)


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
