"""Changes to a batch of pooled CQTs that make one rendering stand for many recordings."""

import torch
from torch import Tensor
from torch.nn.functional import interpolate

from model.units import BINS


def degrade(cqt: Tensor) -> Tensor:
    """Add other music, murk and an equaliser to magnitudes of shape (batch, columns, 84)."""
    power = cqt.square()
    power = power / (power.mean((1, 2), keepdim=True) + 1e-12)
    power = power + power.roll(3, 0).flip(1) * _gains(power, -17, 5)

    # Real mixes are denser than rendered ones: noise fills the valleys between the partials.
    bins = torch.arange(BINS, device=cqt.device)
    blur = torch.softmax(-(((bins[:, None] - bins) / 4) ** 2), dim=0)
    envelope = (power.sqrt() @ blur).square()
    envelope = (envelope + envelope.mean(1, keepdim=True)) / 2
    # Low bins have long filters, so a column averages fewer independent looks at the noise.
    grain = torch.randn_like(power) * torch.linspace(0.9, 0.45, BINS, device=cqt.device)
    return equalise((power + envelope * grain.exp() * _gains(power, -7, 4.5)).sqrt())


def equalise(cqt: Tensor) -> Tensor:
    bins = torch.arange(BINS, device=cqt.device)
    knots = torch.randn(len(cqt), 1, 9, device=cqt.device)
    curve = interpolate(knots, BINS, mode="linear", align_corners=True) * 0.4
    small_speaker = torch.rand(len(cqt), 1, 1, device=cqt.device) < 0.08
    curve = curve - small_speaker * (36 - bins).clamp(min=0) * 0.15
    return cqt * curve.exp()


def _gains(like: Tensor, mean_db: float, spread_db: float) -> Tensor:
    return 10 ** ((mean_db + spread_db * torch.randn(len(like), 1, 1, device=like.device)) / 10)
