"""Learn the projection from renditions of the same words, and whiten it on real music.

Every map is linear. Deeper heads fit the synthetic singing better, and real singing worse.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool1d, conv1d, dropout1d, normalize, softplus

from model.signals.words.frames import DIMENSIONS
from model.signals.words.network import STEPS_PER_FRAME, TAPS, Projection, running_mean
from model.signals.words.settings import FrameSettings

# Whisper's own principal directions are kept beside the learned ones, at a lower weight. They
# hold what real singers share and synthetic ones lack.
PRINCIPAL_CHANNELS, PRINCIPAL_WEIGHT = 128, 0.7
DROPOUT = 0.4
BATCH, NEGATIVES, TEMPERATURE = 16, 768, 0.1
# Frames sing the same if their positions in the text are this many hops apart at most. Up to
# three times as far, they count neither way.
FRAME_REACH, PHRASE_REACH = 6, 10
LEFT_OUT = -30.0  # a logit


@dataclass(frozen=True)
class Renditions:
    steps: Tensor  # Whisper's output, float16 (songs, renditions, steps, width)
    positions: Tensor  # in the text, or negative in a rest: (songs, renditions, frames)


def fit(sung: Renditions, real: Tensor, settings: FrameSettings, updates: int) -> Projection:
    """`real` is Whisper's output for real music (chunks, steps, width). It is only whitened on."""
    projection = Projection(settings).requires_grad_(False)
    places = torch.stack([step.float().mean((0, 1)) for step in sung.steps.unbind(2)], 1)

    def moving(steps: Tensor) -> Tensor:
        placeless = steps.float().mT - places
        return placeless - running_mean(placeless, settings.settled_steps)

    music = moving(real)
    reduce, frames = _learned_frames(sung, moving, settings.channels - PRINCIPAL_CHANNELS, updates)
    reduce, frames = _with_principal_directions(reduce, frames, music)
    projection.reduce.weight[:], projection.places[:] = reduce, reduce @ places
    _whiten_into(projection.frames, frames, _frames(reduce @ music, frames))

    phrases = nn.Conv1d(DIMENSIONS, settings.phrase_dimensions, settings.phrase_frames, 1, "same")
    nn.init.zeros_(phrases.bias).requires_grad_(False)  # type: ignore[arg-type]

    def phrases_of(steps: Tensor) -> Tensor:
        vectors: Tensor = phrases(normalize(projection(steps.float())))
        return vectors

    _train([phrases.weight], phrases_of, sung, PHRASE_REACH, 2 * updates // 3)
    _whiten_into(projection.phrases, phrases.weight.detach(), phrases_of(real).detach())
    return projection


def _learned_frames(
    sung: Renditions, moving: Callable[[Tensor], Tensor], channels: int, updates: int
) -> tuple[Tensor, Tensor]:
    """The weights that reduce a step (channels, width), and that make a frame of a few steps."""
    variances, axes = _principal(moving(sung.steps[::3, 0]))
    evening = axes * (variances + 0.1 * variances.mean())[:, None] ** -0.5
    reduce = nn.Linear(len(axes), channels).weight
    frames = nn.Conv1d(channels, DIMENSIONS, TAPS).weight

    def frames_of(steps: Tensor) -> Tensor:
        return _frames(reduce @ dropout1d(evening @ moving(steps), DROPOUT), frames)

    _train([reduce, frames], frames_of, sung, FRAME_REACH, updates)
    return reduce.detach() @ evening, frames.detach()


def _with_principal_directions(
    reduce: Tensor, frames: Tensor, music: Tensor
) -> tuple[Tensor, Tensor]:
    """Both parts come out white, and of about unit length before their weights."""
    learned = _whitening(_frames(reduce @ music, frames), DIMENSIONS) / DIMENSIONS**0.5
    principal = _whitening(avg_pool1d(music, STEPS_PER_FRAME), PRINCIPAL_CHANNELS)
    passing = torch.eye(PRINCIPAL_CHANNELS) * PRINCIPAL_WEIGHT / PRINCIPAL_CHANNELS**0.5
    shares = [0, 0, 0.5, 0.5, 0, 0]  # the mean of the frame's own two steps
    taps = (
        torch.block_diag(learned @ tap, passing * share)
        for tap, share in zip(frames.unbind(2), shares, strict=True)
    )
    return torch.cat([reduce, principal]), torch.stack(list(taps), 2)


def _frames(reduced: Tensor, weights: Tensor) -> Tensor:
    return conv1d(reduced, weights, stride=STEPS_PER_FRAME, padding=2)


def _train(
    weights: Iterable[Tensor],
    embed: Callable[[Tensor], Tensor],
    sung: Renditions,
    reach: float,
    updates: int,
) -> None:
    optimiser = torch.optim.AdamW(weights, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, updates, pct_start=0.1)
    for _ in range(updates):
        songs = torch.randint(len(sung.steps), (BATCH, 1))
        pairs = torch.rand(BATCH, sung.steps.shape[1]).argsort(1)[:, :2]
        vectors = normalize(embed(sung.steps[songs, pairs].flatten(0, 1))).mT
        vectors, positions = vectors.unflatten(0, (BATCH, 2)), sung.positions[songs, pairs]
        optimiser.zero_grad()
        (
            _loss(vectors, positions, reach) + _loss(vectors.flip(1), positions.flip(1), reach)
        ).backward()
        optimiser.step()
        schedule.step()


def _loss(vectors: Tensor, positions: Tensor, reach: float) -> Tensor:
    """InfoNCE of the first rendition's frames. `vectors` is (songs, 2, frames, dimensions)."""
    ours, theirs = positions[:, 0, :, None], positions[:, 1, None]
    distances = (ours - theirs).abs().masked_fill((ours < 0) | (theirs < 0), torch.inf)
    songs, frames = (distances <= reach).any(2).nonzero().T
    anchors, distances = vectors[songs, 0, frames] / TEMPERATURE, distances[songs, frames]
    own = (vectors[:, 0] @ vectors[:, 1].mT)[songs, frames] / TEMPERATURE
    pool = vectors.flatten(0, 2)
    drawn = torch.randint(len(pool), (NEGATIVES,))
    is_own = songs[:, None] == drawn // (len(pool) // len(vectors))
    others = (anchors @ pool[drawn].T).masked_fill(is_own, LEFT_OUT)
    negatives = torch.cat([own.masked_fill(distances <= 3 * reach, LEFT_OUT), others], 1)
    positives = (own * (distances <= reach)).sum(1) / (distances <= reach).sum(1)
    return softplus(negatives.logsumexp(1) - positives).mean()


def _principal(vectors: Tensor) -> tuple[Tensor, Tensor]:
    """Of (chunks, dimensions, time): the variances, largest first, and their axes as rows."""
    rows = vectors.mT.flatten(0, 1)
    variances, axes = torch.linalg.eigh(rows.T @ rows / len(rows))
    return variances.flip(0).clamp(min=1e-9), axes.T.flip(0)


def _whitening(vectors: Tensor, dimensions: int) -> Tensor:
    variances, axes = _principal(vectors)
    return (axes * variances[:, None] ** -0.5)[:dimensions]


def _whiten_into(layer: nn.Conv1d, weights: Tensor, outputs: Tensor) -> None:
    """The outputs count by their direction alone, as they do when they are compared."""
    whitening = _whitening(normalize(outputs), layer.out_channels)
    whitened = torch.einsum("po,oit->pit", whitening, weights)
    layer.load_state_dict({"weight": whitened, "bias": torch.zeros(len(whitened))})
