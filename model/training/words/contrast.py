"""The loss under which frames agree where they sing the same part of one text, and its descent."""

from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize, softplus

TEMPERATURE = 0.1


def contrast(vectors: Tensor, positions: Tensor, reach: float) -> Tensor:
    """InfoNCE of (mixes, dimensions, frames), whose two halves are renditions of the same songs.

    Frames sing the same if they are `reach` hops of the text apart at most. Up to three times as
    far, they count neither way. The rest of a frame's own rendition counts against it, so that
    nothing is gained by knowing the voice or the band.
    """
    units, places = _by_song(normalize(vectors).mT), _by_song(positions)
    distances = (places[:, :, None] - places[:, None]).abs()
    distances = distances.masked_fill((places[:, :, None] < 0) | (places[:, None] < 0), torch.inf)
    sides = torch.arange(2, device=units.device).repeat_interleave(positions.shape[1])
    is_same = (distances <= reach) & (sides[:, None] != sides)
    own = units @ units.mT / TEMPERATURE
    positives = (own * is_same).sum(2) / is_same.sum(2).clamp(min=1)
    # Of unit vectors, so the exponentials cannot overflow.
    others = (units / TEMPERATURE @ units[:, ::3].flatten(0, 1).T).exp()
    others = others.unflatten(2, (len(units), -1)).sum(3)
    is_other = ~torch.eye(len(units), dtype=torch.bool, device=units.device)[:, None]
    negatives = (others * is_other).sum(2) + (own.exp() * (distances > 3 * reach)).sum(2)
    is_anchor = is_same.any(2)
    return (softplus(negatives.log() - positives) * is_anchor).sum() / is_anchor.sum().clamp(min=1)


def descend(
    loss: Callable[[], Tensor], groups: Sequence[tuple[float, list[Tensor]]], updates: int
) -> Iterator[float]:
    """Each group is a learning rate and its weights. Yields each update's loss."""
    optimiser = torch.optim.AdamW([{"params": own} for _, own in groups], weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, [rate for rate, _ in groups], updates, pct_start=0.1, cycle_momentum=False
    )
    for _ in range(updates):
        optimiser.zero_grad()
        (value := loss()).backward()
        optimiser.step()
        schedule.step()
        yield value.item()


def _by_song(values: Tensor) -> Tensor:
    """The frames of both renditions in one row."""
    return torch.cat(values.chunk(2), 1)
