"""A change to the encoder's weights that is small enough to ship: of a matrix, two thin factors."""

from collections.abc import Mapping

from torch import Tensor


def changed(weights: Mapping[str, Tensor], delta: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """`delta` has what is added to a weight under its name, or under NAME.up and NAME.down."""
    result = dict(weights)
    for name, weight in weights.items():
        if name in delta:
            result[name] = weight + delta[name]
        elif f"{name}.up" in delta:
            # In float64, so that every processor rounds alike, and gets the same kind of frames.
            product = delta[f"{name}.up"].double() @ delta[f"{name}.down"].double()
            result[name] = weight + product.view_as(weight).float()
    return result
