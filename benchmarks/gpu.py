"""Check each network on a GPU against the CPU, and time it beside a plain float16 loop.

    python -m benchmarks.gpu [--device cuda:1]
    python -m benchmarks.gpu --device cpu --small

Run it in a checkout. It needs only torch, numpy, scipy, numba and safetensors, and makes its own
music. It ends with status 1 if a result differs from the CPU's. On a CPU the plain loop is float32.
"""

import argparse
import sys
import time

import torch

from benchmarks.gpu_cases import CASES, Size, compose_music
from model.errors import SamesongError
from model.runtime.device import choose_device
from model.runtime.processes import tune_process
from model.signals.words.settings import FrameSettings

FULL = Size(
    tunes=8, tracks=240, checked=4, vinet_width=40, words=FrameSettings(), crops=216, steps=12
)
SMALL = Size(
    tunes=2, tracks=3, checked=2, vinet_width=16, words=FrameSettings(64, 2), crops=4, steps=1
)
TARGET = 2


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--small", action="store_true", help="few tracks and narrow networks")
    options = parser.parse_args()
    tune_process()
    try:
        device = choose_device(options.device)
    except SamesongError as error:
        sys.exit(f"error: {error}")
    size, start = SMALL if options.small else FULL, time.perf_counter()
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"
    print(f"{name}, torch {torch.__version__}; the target on a GPU is {TARGET}x", flush=True)

    music, differing = compose_music(size), 0
    for case in CASES:
        torch.manual_seed(0)
        result = case(music, size, device)
        agrees = result.cosine >= result.least_cosine
        differing += not agrees
        print(
            f"{result.name}: {'agrees with' if agrees else 'DIFFERS from'} the CPU"
            f" (cosine {result.cosine:.5f}); {1000 * result.seconds:.2f} ms a {result.unit},"
            f" plain loop {1000 * result.plain_seconds:.2f} ms,"
            f" {result.plain_seconds / result.seconds:.1f}x",
            flush=True,
        )
    print(f"done in {time.perf_counter() - start:.0f} s")
    sys.exit(1 if differing else 0)


if __name__ == "__main__":
    main()
