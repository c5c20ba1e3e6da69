"""VINet's convolutions in 8-bit integers: with VNNI, twice as fast as bfloat16.

Weights have a scale for each channel. Each layer's input is scaled by its own maximum, so no
calibration data is needed, and a track's result depends on that track alone.
"""

from collections.abc import Callable
from itertools import pairwise
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn
from torch.nn.functional import pad
from torch.nn.utils.fusion import fuse_conv_bn_eval

Layer = Callable[[Tensor], Tensor]

# Kept outside the network, since oneDNN's packed weights can be neither copied nor saved.
_quantised: WeakKeyDictionary[nn.Module, tuple[list[int], list[Layer]]] = WeakKeyDictionary()


def in_int8(layers: nn.Sequential, image: Tensor) -> Tensor:
    """Nearly `layers(image)`, for one image (1, 1, pitch, time) in channels-last order."""
    versions = [weight._version for weight in layers.parameters()]  # training raises them
    if layers not in _quantised or _quantised[layers][0] != versions:
        _quantised[layers] = versions, _quantise(layers)
    for layer in _quantised[layers][1]:
        image = layer(image)
    return image


def _quantise(layers: nn.Sequential) -> list[Layer]:
    steps: list[Layer] = []
    for layer, following in pairwise(layers):
        if isinstance(layer, nn.Conv2d) and isinstance(following, nn.BatchNorm2d):
            fused = fuse_conv_bn_eval(layer, following)
            # The first is cheap, and the spectrum has more range than eight bits can hold.
            steps += [_ConvolutionAndReLU(fused)] if steps else [fused, torch.relu_]
        elif isinstance(layer, nn.MaxPool2d):
            steps.append(_pooled_in_time)
    return steps


def _pooled_in_time(image: Tensor) -> Tensor:
    """VINet's pooling after a ReLU. `MaxPool2d` takes longer, since it also notes the places."""
    padded = pad(image, (1, 1 - image.shape[3] % 2))
    return torch.maximum(padded[..., ::2], padded[..., 1::2])


class _ConvolutionAndReLU:
    def __init__(self, convolution: nn.Conv2d) -> None:
        weight = convolution.weight.detach()
        self.scales = weight.abs().amax((1, 2, 3)).clamp(min=1e-20) / 127
        self.zero_points = torch.zeros(len(weight), dtype=torch.long)
        self.bias = convolution.bias
        self.geometry = convolution.stride, convolution.padding, convolution.dilation, 1
        levels = (weight / self.scales[:, None, None, None]).round().to(torch.int8)
        self.weight = torch.ops.onednn.qconv_prepack(levels, self.scales, 1.0, 0, *self.geometry)

    def __call__(self, image: Tensor) -> Tensor:
        """From float32 that is nowhere negative, and is overwritten, to the same."""
        scale = max(image.permute(0, 2, 3, 1).amax().item(), 1e-20) / 255
        levels = image.mul_(1 / scale).add_(0.5).to(torch.uint8)
        weights = self.weight, self.scales, self.zero_points, self.bias
        return torch.ops.onednn.qconv2d_pointwise(
            levels, scale, 0, *weights, *self.geometry, 1.0, 0, torch.float32, "relu", [], ""
        )
