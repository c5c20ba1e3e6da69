"""Teach the segment embedder: two performances of a passage should get the same vector."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from model.arrays import Floats
from model.networks.segments import SegmentEmbedder
from model.synthetic.chance import pick

PAIRS_PER_BATCH = 128
TRACK_FRAMES = 52
QUERY_FRAMES = [24, 40, 52, 52]  # a clip must find the longer segment that holds it
OFFSET_FRAMES = 6  # a query's segments never start just where the track's do
TEMPERATURE = 0.07
CROSSTALK = 0.5
WHITENING = 0.3  # directions that vary more than this share of the average are damped
WHITENING_CLIPS = 4000
LOOP_FRAMES = 8
HUB_CLIPS = 3000


def segment_batch(frames: Floats, beats: Floats, rng: Generator) -> tuple[Tensor, ...]:
    """A query and a track crop of each pair, from frames (pairs, 2, time, 12, depth)."""
    pairs = rng.choice(len(frames), PAIRS_PER_BATCH, replace=False)
    last = frames.shape[2] - 1
    moment = beats[pairs, :, -1].min(1) * rng.uniform(0.42, 0.58, len(pairs))
    speed = rng.lognormal(0, 0.1, len(pairs))
    first_side = rng.integers(2, size=len(pairs))
    crops = []
    for side, length in ((first_side, pick(rng, QUERY_FRAMES)), (1 - first_side, TRACK_FRAMES)):
        slack = OFFSET_FRAMES + (TRACK_FRAMES - length) / 2
        centre = (beats[pairs, side] < moment[:, None]).sum(1) + rng.uniform(
            -slack, slack, len(pairs)
        )
        pace = speed * rng.lognormal(0, 0.08, len(pairs))
        times = centre[:, None] + pace[:, None] * (np.arange(length) - length / 2)
        mirrored = last - abs(last - abs(times.round().astype(int)))
        crops.append(torch.from_numpy(frames[pairs[:, None], side[:, None], mirrored]).float())
    return tuple(crops)


class SegmentTask(nn.Module):
    def __init__(self, embedder: SegmentEmbedder) -> None:
        super().__init__()
        self.embedder = embedder

    def forward(self, queries: Tensor, tracks: Tensor) -> Tensor:
        summaries = [
            self.embedder.summarise(self.embedder.motifs(_with_crosstalk(crops)))
            for crops in (queries, tracks)
        ]
        embeddings = self.embedder.embed(torch.cat(summaries))
        logits = (embeddings @ embeddings.T).float() / TEMPERATURE
        twins = torch.arange(len(logits), device=logits.device).roll(len(queries))
        return cross_entropy(logits.fill_diagonal_(-1e4), twins)


def _with_crosstalk(frames: Tensor) -> Tensor:
    """Blend in another song, played backwards, so that no rendering is seen twice."""
    share = CROSSTALK * torch.rand(len(frames), 1, 1, 1, device=frames.device)
    return (frames + share * frames.roll(7, 0).flip(1)) * (1 + share**2).rsqrt()


@torch.no_grad()
def whiten(embedder: SegmentEmbedder, frames: Floats) -> None:
    """Even out the embeddings' directions, in the last layer.

    Training leans on a few directions, which say what kind of song it is. Real covers are found
    far better when the weaker ones, which say which song it is, count as much. Loops are added
    to the sample, since real music is full of them and they all point much the same way.
    """
    clips = frames[:WHITENING_CLIPS, 0]
    loops = _looped(clips[: len(clips) // 2], LOOP_FRAMES)
    embeddings = _embedded(embedder, np.concatenate([clips, loops])).flatten(0, 1)
    variances, directions = torch.linalg.eigh(embeddings.T @ embeddings)
    damping = (1 + variances.clamp(min=0) / (WHITENING * variances.mean())).rsqrt()
    embedder.out.weight.copy_((directions * damping) @ directions.T @ embedder.out.weight)


@torch.no_grad()
def hubs(embedder: SegmentEmbedder, frames: Floats) -> Tensor:
    """Int8 embeddings that show where songs crowd together: half of songs, half of loops."""
    songs, more, short, long = np.array_split(frames[-HUB_CLIPS:, 1], 4)
    clips = [songs, more, _looped(short, LOOP_FRAMES), _looped(long, 2 * LOOP_FRAMES)]
    embeddings = _embedded(embedder, np.concatenate(clips))[:, 0]
    return (embeddings * 127 / embeddings.abs().amax(1, keepdim=True)).round().to(torch.int8)


def _looped(clips: Floats, loop_frames: int) -> Floats:
    return clips[:, np.arange(clips.shape[1]) % loop_frames + LOOP_FRAMES]


def _embedded(embedder: SegmentEmbedder, clips: Floats) -> Tensor:
    parts = torch.from_numpy(clips).float().to(embedder.out.weight.device).split(PAIRS_PER_BATCH)
    return torch.cat([embedder(part) for part in parts])
