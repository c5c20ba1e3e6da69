"""Compile loops with numba, and keep the machine code for the next process where that can be."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba


def kernel[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]:
    """`numba.njit(cache=True)`, which also works where no folder for the cache can be written.

    Give `nogil` only to long loops: handing Python's lock over costs as much as a short one.
    """

    def compile_lazily(function: F) -> F:
        dispatcher: Any = numba.njit(**options)(function)
        with suppress(RuntimeError):
            dispatcher.enable_caching()
        return dispatcher

    return compile_lazily


def warm_up() -> None:
    """The first kernel that a process calls takes half a second, in which numba loads itself."""
    _nothing()


@kernel()
def _nothing() -> None:
    return
