"""CPU seconds per track on one core, beside the Discogs-VINet pipelines in the same run.

    taskset -c 0 python benchmarks/speed.py FOLDER

FOLDER holds MP3 files. The authors' pipeline needs essentia, and is left out without it.
"""

import importlib.util
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import librosa
import numpy as np
import soxr
import torch

from model.alignment import Aligner
from model.arrays import Floats
from model.checkpoints import load_bundled
from model.cqt import pooled_cqt
from model.networks.vinet import VINet
from model.units import HOPS_PER_COLUMN, SAMPLE_RATE

PEER_TRACKS = 6
PEER_RATE = 22050


def cpu_seconds(function: Callable[[Any], object], items: Sequence[Any]) -> float:
    """Per item, after one call that is not timed."""
    function(items[0])
    start = time.process_time()
    for item in items:
        function(item)
    return (time.process_time() - start) / len(items)


def librosa_cqt(samples: Floats) -> Floats:
    hops = abs(librosa.cqt(samples, sr=PEER_RATE, hop_length=512, n_bins=84)).T
    columns = len(hops) // HOPS_PER_COLUMN
    return hops[: columns * HOPS_PER_COLUMN].reshape(columns, HOPS_PER_COLUMN, -1).mean(1)


def own_cqt(samples: Floats) -> Floats:
    return pooled_cqt(soxr.resample(samples, PEER_RATE, SAMPLE_RATE))


def indexer_seconds(files: list[Path]) -> float:
    """All that `python -m indexer` and its decoders use, start-up included."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with tempfile.TemporaryDirectory() as folder:
        settings = {"SAMESONG_DATA_DIR": folder, "SAMESONG_DATABASE_URL": ""}
        command = [sys.executable, "-m", "indexer", *map(str, files)]
        subprocess.run(command, env=os.environ | settings, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def loaders() -> dict[str, Callable[[Path], Floats]]:
    found: dict[str, Callable[[Path], Floats]] = {"plain": lambda file: librosa.load(file)[0]}
    if importlib.util.find_spec("essentia"):
        from essentia.standard import MonoLoader

        found["authors'"] = lambda file: MonoLoader(filename=str(file), sampleRate=PEER_RATE)()
    return found


@torch.inference_mode()
def main(folder: str) -> None:
    files = sorted(Path(folder).glob("*.mp3"))
    sounds = [librosa.load(file)[0] for file in files[:PEER_TRACKS]]
    pairs = [(librosa_cqt(sound), own_cqt(sound)) for sound in sounds]
    error = max(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs) for theirs, ours in pairs)
    theirs, ours = cpu_seconds(librosa_cqt, sounds), cpu_seconds(own_cqt, sounds)
    print(f"CQT: {ours:.3f} s, librosa {theirs:.3f} s, {theirs / ours:.1f}x; error {error:.2%}")

    model, cqts = load_bundled(), [cqt for _, cqt in pairs]
    print(f"networks and background: {cpu_seconds(lambda cqt: model.analyse([cqt]), cqts):.3f} s")
    query, *tracks = (analysis.outline.frames for analysis in model.analyse(cqts))
    print(f"aligning a pair: {1000 * cpu_seconds(Aligner(query).fit, tracks * 20):.2f} ms")

    first = indexer_seconds(files[:1])
    each = (indexer_seconds(files) - first) / (len(files) - 1)
    print(f"indexer: {first:.1f} s for the first track, {each:.3f} s for each further one")
    vinet = VINet().eval()
    for name, load in loaders().items():

        def pipeline(file: Path, load: Callable[[Path], Floats] = load) -> object:
            return vinet(torch.from_numpy(librosa_cqt(load(file)))[None])

        peer = cpu_seconds(pipeline, files[:PEER_TRACKS])
        print(f"{name} pipeline: {peer:.2f} s, {peer / each:.1f}x the indexer's")


if __name__ == "__main__":
    main(*sys.argv[1:])
