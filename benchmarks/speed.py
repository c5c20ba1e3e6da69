"""The indexer, its stages and a cold command, beside their peers in the same run. Linux only.

    python benchmarks/speed.py FOLDER [PART...]

FOLDER holds about 20 MP3 files. The parts are stages, bundled, vinet, words, cores and start; by
default all run. `words` downloads that model.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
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
from model.arrays import Floats, Ints
from model.networks.vinet import VINet
from model.runtime.device import use_threads
from model.runtime.processes import tune_process
from model.signals.music.alignment import Aligner
from model.signals.music.cqt import pooled_cqt
from model.signals.music.frames import Frames
from model.signals.music.stored_cqt import CQT, pack
from model.synthetic.tunes import write_wav
from model.units import COLUMNS_PER_FRAME, SAMPLE_RATE

MODELS = "bundled", "vinet", "words"
PARTS = "stages", *MODELS, "cores", "start"
CLIP_SECONDS = 30
COLD_RUNS = 7


def cpu_seconds(function: Callable[[Any], object], items: Sequence[Any]) -> float:
    """Per item, after one call that is not timed."""
    function(items[0])
    start = time.process_time()
    for item in items:
        function(item)
    return (time.process_time() - start) / len(items)


def own_cqt(samples: Floats) -> Floats:
    return pooled_cqt(soxr.resample(samples, PEER_RATE, SAMPLE_RATE))


def samesong(*arguments: object) -> None:
    subprocess.run([SAMESONG, *map(str, arguments)], check=True, **QUIET)


@contextmanager
def catalogue_with(model: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        use_catalogue(folder)
        if model == "vinet":  # random weights take as long as the published ones
            path = Path(folder, "vinet")
            path.write_bytes(checkpoints.dump(checkpoints.load_bundled().with_embedder(VINet())))
            samesong("models", "import", path, "--name", model)
        elif model != "bundled":
            samesong("models", "pull", model)
        samesong("models", "activate", model)
        yield Path(folder)


def child_seconds(command: list[Any], cores: int | None = None) -> Floats:
    """CPU and wall-clock seconds of a command and all its processes."""

    def clocks() -> Floats:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return np.array([usage.ru_utime + usage.ru_stime, time.perf_counter()])

    confine = partial(os.sched_setaffinity, 0, sorted(os.sched_getaffinity(0))[:cores])
    before = clocks()
    subprocess.run(command, check=True, preexec_fn=confine, **QUIET)
    return clocks() - before


def indexer_seconds(files: list[Path], cores: int, model: str = "bundled") -> Floats:
    """For each track, without the start of the command. The first run compiles the kernels."""
    with catalogue_with(model):
        _, one, many = (
            child_seconds([sys.executable, "-m", "indexer", *some], cores)
            for some in (files[:1], files[1:2], files[2:])
        )
    return (many - one) / (len(files) - 3)


def cold_start(files: list[Path]) -> None:
    with catalogue_with("bundled") as folder:
        samples = librosa.load(files[0], sr=SAMPLE_RATE, offset=CLIP_SECONDS, duration=CLIP_SECONDS)
        identify = [SAMESONG, "identify", write_wav(folder / "clip.wav", samples[0])]
        samesong("index", *files)
        commands = identify, [sys.executable, "-c", "import torch"]
        runs = [list(map(child_seconds, commands)) for _ in range(COLD_RUNS)]
    (cpu, wall), (torch_cpu, torch_wall) = np.median(runs, axis=0)
    print(f"identify: {wall:.2f} s, import torch {torch_wall:.2f} s, {wall / torch_wall:.2f}x")
    print(f"  in CPU time of all processes: {cpu:.2f} s and {torch_cpu:.2f} s")


def stages(files: list[Path]) -> None:
    sounds = [librosa.load(file)[0] for file in files]
    pairs = [(librosa_cqt(sound), own_cqt(sound)) for sound in sounds]
    error = max(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs) for theirs, ours in pairs)
    theirs, ours = cpu_seconds(librosa_cqt, sounds), cpu_seconds(own_cqt, sounds)
    print(f"CQT: {ours:.3f} s, librosa {theirs:.3f} s, {theirs / ours:.1f}x; error {error:.2%}")

    music, cqts = checkpoints.load_bundled().music, [cqt for _, cqt in pairs]

    def frames(cqt: Floats) -> Ints:
        music.encode(batch := [{CQT: pack(cqt).tobytes()}])
        music.describe(batch)
        return Frames.unpack(batch[0][music.kinds[1]]).levels

    print(f"networks and background: {cpu_seconds(frames, cqts):.3f} s")
    query, *tracks = map(frames, cqts)
    ours = cpu_seconds(Aligner(query, music.analyser.alignment).best, tracks * 20)
    first, *others = (cqt[::COLUMNS_PER_FRAME].reshape(-1, 7, 12).sum(1) for cqt in cqts)
    theirs = cpu_seconds(partial(essentia_alignment, first), others)
    print(f"aligning: {1000 * ours:.2f} ms, essentia {1000 * theirs:.0f} ms, {theirs / ours:.0f}x")


def against_peers(files: list[Path], models: list[str]) -> None:
    peers = Pipelines()
    authors, plain = (cpu_seconds(p, files[:PEER_TRACKS]) for p in (peers.authors, peers.plain))
    print(f"authors' pipeline {authors:.2f} s, plain {plain:.2f} s")
    for model in models:
        cpu, _ = indexer_seconds(files, 1, model)
        print(f"indexer, {model}: {cpu:.3f} s, {authors / cpu:.1f}x and {plain / cpu:.1f}x")


def main(folder: str, *parts: str) -> None:
    files, parts = sorted(Path(folder).glob("*.mp3")), parts or PARTS
    if unknown := set(parts) - set(PARTS):
        sys.exit(f"there is no part {unknown.pop()!r}")
    use_threads(1)
    with threadpool_limits(1):
        if models := [model for model in MODELS if model in parts]:
            against_peers(files, models)
        if "stages" in parts:
            tune_process()
            stages(files[:PEER_TRACKS])
    if "cores" in parts:
        print(f"a second core: {indexer_seconds(files, 1)[1] / indexer_seconds(files, 2)[1]:.2f}x")
    if "start" in parts:
        cold_start(files)


if __name__ == "__main__":
    main(*sys.argv[1:])
