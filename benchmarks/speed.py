"""The indexer and its stages on one core, beside their peers in the same run. Linux only.

    python benchmarks/speed.py FOLDER

FOLDER holds MP3 files.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import librosa
import numpy as np
import soxr
from peers import PEER_RATE, PEER_TRACKS, Pipelines, essentia_alignment, librosa_cqt
from service import QUIET, SAMESONG, use_catalogue
from threadpoolctl import threadpool_limits

from model import checkpoints
from model.arrays import Floats
from model.networks.vinet import VINet
from model.runtime.device import use_threads
from model.runtime.processes import tune_process
from model.signals.music.alignment import Aligner
from model.signals.music.cqt import pooled_cqt
from model.units import COLUMNS_PER_FRAME, SAMPLE_RATE


def cpu_seconds(function: Callable[[Any], object], items: Sequence[Any]) -> float:
    """Per item, after one call that is not timed."""
    function(items[0])
    start = time.process_time()
    for item in items:
        function(item)
    return (time.process_time() - start) / len(items)


def own_cqt(samples: Floats) -> Floats:
    return pooled_cqt(soxr.resample(samples, PEER_RATE, SAMPLE_RATE))


def indexer_seconds(files: list[Path], cores: int, with_vinet: bool = False) -> Floats:
    """CPU and wall-clock seconds of all its processes for each track after the first two."""

    def run(some: list[Path]) -> Floats:
        with tempfile.TemporaryDirectory() as folder:
            use_catalogue(folder)
            if with_vinet:
                path = Path(folder, "vinet")
                path.write_bytes(
                    checkpoints.dump(checkpoints.load_bundled().with_embedder(VINet()))
                )
                for step in (["import", path, "--name", "vinet"], ["activate", "vinet"]):
                    subprocess.run([SAMESONG, "models", *step], check=True, **QUIET)
            confine = partial(os.sched_setaffinity, 0, sorted(os.sched_getaffinity(0))[:cores])
            before = clocks()
            command = [sys.executable, "-m", "indexer", *some]
            subprocess.run(command, check=True, preexec_fn=confine, **QUIET)
            return clocks() - before

    def clocks() -> Floats:
        return np.array(
            [sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()]
        )

    return (run(files) - run(files[:2])) / (len(files) - 2)


def stages(files: list[Path]) -> None:
    sounds = [librosa.load(file)[0] for file in files]
    pairs = [(librosa_cqt(sound), own_cqt(sound)) for sound in sounds]
    error = max(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs) for theirs, ours in pairs)
    theirs, ours = cpu_seconds(librosa_cqt, sounds), cpu_seconds(own_cqt, sounds)
    print(f"CQT: {ours:.3f} s, librosa {theirs:.3f} s, {theirs / ours:.1f}x; error {error:.2%}")

    model, cqts = checkpoints.load_bundled(), [cqt for _, cqt in pairs]
    print(f"networks and background: {cpu_seconds(lambda cqt: model.analyse([cqt]), cqts):.3f} s")
    query, *tracks = (analysis.outline.frames for analysis in model.analyse(cqts))
    ours = cpu_seconds(Aligner(query).fit, tracks * 20)
    first, *others = (cqt[::COLUMNS_PER_FRAME].reshape(-1, 7, 12).sum(1) for cqt in cqts)
    theirs = cpu_seconds(partial(essentia_alignment, first), others)
    print(f"aligning: {1000 * ours:.2f} ms, essentia {1000 * theirs:.0f} ms, {theirs / ours:.0f}x")


def main(folder: str) -> None:
    files, peers = sorted(Path(folder).glob("*.mp3")), Pipelines()
    use_threads(1)
    with threadpool_limits(1):
        authors, plain = (cpu_seconds(p, files[:PEER_TRACKS]) for p in (peers.authors, peers.plain))
        tune_process()
        stages(files[:PEER_TRACKS])
    print(f"authors' pipeline {authors:.2f} s, plain {plain:.2f} s")
    bundled = indexer_seconds(files, 1)
    for name, (cpu, _) in (("bundled", bundled), ("VINet", indexer_seconds(files[:12], 1, True))):
        print(f"indexer, {name}: {cpu:.3f} s, {authors / cpu:.1f}x and {plain / cpu:.1f}x")
    print(f"a second core: {bundled[1] / indexer_seconds(files, 2)[1]:.2f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
