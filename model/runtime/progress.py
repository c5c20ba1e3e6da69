"""How long work tells its caller where it stands."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Epoch:
    epoch: int  # from 1
    loss: float
    map: float | None  # on the validation works


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int
    total: int
    epochs: list[Epoch] = field(default_factory=list)


# May raise, which stops the work at a point from which it can be resumed.
Report = Callable[[Progress], None]


def quietly(progress: Progress) -> None:
    """A report that goes nowhere."""
