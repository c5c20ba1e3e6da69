"""Make the projection of a tuned head: whiten it on real music, and learn the phrases on top.

Every map is linear. Deeper heads fit the synthetic singing better, and real singing worse.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool1d, conv1d, normalize

from model.signals.words.frames import DIMENSIONS
from model.signals.words.network import STEPS_PER_FRAME, Projection, WordsNetwork
from model.training.words.contrast import contrast, descend
from model.training.words.head import OWN_STEPS, Head, frames_of, moving, principal
from model.training.words.songs import Songs

# The encoder's own principal directions are kept beside the learned ones, at a lower weight. They
# hold what real singers share and synthetic ones lack.
PRINCIPAL_WEIGHT = 0.7
PHRASE_REACH = 10  # in hops of the text
PHRASE_BATCH_SONGS, PHRASE_LEARNING_RATE = 16, 3e-3


def fit(network: WordsNetwork, head: Head, songs: Songs, real: Tensor, updates: int) -> None:
    """Set the network's projection.

    `real` is its encoder's output for real music (chunks, steps, width), which is only whitened on.
    """
    projection, music = network.projection.requires_grad_(False), moving(real, head.places)
    reduce, taps = _with_principal_directions(head, music, network.settings.channels)
    projection.reduce.weight[:], projection.places[:] = reduce, reduce @ head.places
    _whiten_into(projection.frames, taps, frames_of(reduce @ music, taps))
    phrases = _learned_phrases(network, songs, updates)
    _whiten_into(projection.phrases, phrases, conv1d(_units(projection, real), phrases))


def _with_principal_directions(head: Head, music: Tensor, channels: int) -> tuple[Tensor, Tensor]:
    """Both parts come out white, and of about unit length before their weights."""
    count = channels - len(head.reduce)
    learned = _whitening(frames_of(head.reduce @ music, head.taps), DIMENSIONS) / DIMENSIONS**0.5
    directions = _whitening(avg_pool1d(music, STEPS_PER_FRAME), count)
    passing = torch.eye(count, device=music.device) * PRINCIPAL_WEIGHT / count**0.5
    taps = (
        torch.block_diag(learned @ tap, passing * share)
        for tap, share in zip(head.taps.unbind(2), OWN_STEPS, strict=True)
    )
    return torch.cat([head.reduce, directions]), torch.stack(list(taps), 2)


def _learned_phrases(network: WordsNetwork, songs: Songs, updates: int) -> Tensor:
    """Their weights. Encoding takes longer than learning, so each mix is used several times."""
    stock = []
    for _ in range(-(-3 * updates // PHRASE_BATCH_SONGS)):
        mixes = songs.mixes(PHRASE_BATCH_SONGS)
        units = _units(network.projection, network.steps_of(mixes.levels))
        stock.append((units, mixes.positions))
    weights = network.projection.phrases.weight.clone().requires_grad_()

    def loss() -> Tensor:
        units, positions = stock[torch.randint(len(stock), ())]
        return contrast(conv1d(units, weights, padding="same"), positions, PHRASE_REACH)

    list(descend(loss, [(PHRASE_LEARNING_RATE, [weights])], updates))
    return weights.detach()


def _units(projection: Projection, steps: Tensor) -> Tensor:
    return normalize(projection(steps))


def _whitening(vectors: Tensor, dimensions: int) -> Tensor:
    variances, axes = principal(vectors)
    return (axes * variances[:, None] ** -0.5)[:dimensions]


def _whiten_into(layer: nn.Conv1d, weights: Tensor, outputs: Tensor) -> None:
    """The outputs count by their direction alone, as they do when they are compared."""
    whitening = _whitening(normalize(outputs), layer.out_channels)
    whitened = torch.einsum("po,oit->pit", whitening, weights)
    layer.load_state_dict({"weight": whitened, "bias": torch.zeros(len(whitened))})
