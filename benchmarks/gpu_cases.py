"""What `gpu.py` measures. A plain loop takes one track at a time through the same network."""

import copy
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from model.arrays import Floats
from model.checkpoints import load_bundled
from model.features import extract
from model.networks.vinet import VINet
from model.runtime.batching import in_batches
from model.runtime.device import mixed_precision
from model.runtime.progress import Progress
from model.signals.music.cqt import pooled_cqt
from model.signals.words.frames import COLUMNS_PER_FRAME, Frames
from model.signals.words.mel import BANDS, COLUMN_SAMPLES, MelExtractor
from model.signals.words.network import TOKENS_PER_STEP, WordsNetwork
from model.signals.words.settings import FrameSettings
from model.synthetic.perform import Reading
from model.synthetic.tunes import play_tune
from model.training.loop import Batch, Plan, fit
from model.training.recipes import PRESETS
from model.training.triplet import TripletTask
from model.units import COLUMN_SECONDS, SAMPLE_RATE

TRACK_SECONDS = 150, 330
LEAST_COSINE = 0.99
# In float16, a maximum or the hardest negative can fall on another item, and its gradient with it.
LEAST_GRADIENT_COSINE = 0.9
# In its first steps cuDNN times its kernels, and the loss scale falls until nothing overflows.
WARM_UP_STEPS = {"cpu": 1, "cuda": 12}
CHECKED_CROPS = 8


@dataclass(frozen=True)
class Size:
    tunes: int
    tracks: int
    checked: int  # tracks that the CPU computes too
    vinet_width: int
    words: FrameSettings
    crops: int  # in a training step
    steps: int


class Music(NamedTuple):
    tunes: list[Floats]  # samples
    cqts: list[Floats]  # of tracks that go round a tune, each with its own length and key


class Result(NamedTuple):
    name: str
    cosine: float  # the lowest between a result and the CPU's in float32
    seconds: float
    plain_seconds: float
    unit: str = "track"
    least_cosine: float = LEAST_COSINE


def compose_music(size: Size) -> Music:
    tunes = [play_tune(number, Reading()).samples for number in range(size.tunes)]
    cqts = list(map(pooled_cqt, tunes))
    lengths = np.random.default_rng(0).uniform(*TRACK_SECONDS, size.tracks) / COLUMN_SECONDS
    tracks = [
        np.roll(_repeated(cqts[number % size.tunes], int(length)), number // size.tunes % 5, 1)
        for number, length in enumerate(lengths)
    ]
    return Music(tunes, tracks)


def bundled_networks(music: Music, size: Size, device: torch.device) -> Result:
    on_cpu, analyser = (load_bundled(where).music.analyser for where in ("cpu", device))
    # The work between the two networks stays on the CPU, and is left out.
    tracks = list(zip(music.cqts, analyser.embedder_inputs(music.cqts), strict=True))

    def batched() -> tuple[list[Floats], list[Floats]]:
        frames, embeddings = [], []
        for batch in in_batches(tracks, lambda track: len(track[0]), device):
            cqts, harmonies = zip(*batch, strict=True)
            frames += analyser.activations(cqts)
            embeddings += analyser.embeddings(harmonies)
        return frames, embeddings

    def plain() -> None:
        _plain_loop(analyser.encoder.with_melody, (cqt[None] for cqt, _ in tracks), device)
        _plain_loop(analyser.embedder, (harmony[None] for _, harmony in tracks), device)

    (frames, embeddings), seconds = _timed(batched, size.tracks)
    checked = music.cqts[: size.checked]
    # A segment at the edge of being too quiet may be left out on one device, so sums are compared.
    cosine = min(
        _lowest_cosine(frames, [on_cpu.activations([cqt])[0] for cqt in checked]),
        _lowest_cosine(
            [vectors.sum(0) for vectors in embeddings],
            [on_cpu.embed([cqt])[0].sum(0) for cqt in checked],
        ),
    )
    return Result("bundled networks", cosine, seconds, _timed(plain, size.tracks)[1])


def vinet(music: Music, size: Size, device: torch.device) -> Result:
    on_cpu = VINet(size.vinet_width)
    for layer in on_cpu.layers:
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = None
    with torch.no_grad():  # without the statistics of music, all tracks would get one vector
        on_cpu(_crops(music, on_cpu, size.checked)[0])
    network = copy.deepcopy(on_cpu.eval()).to(device)

    def plain() -> None:
        _plain_loop(network, (cqt[None] for cqt in music.cqts), device)

    vectors, seconds = _timed(lambda: network.embed(music.cqts).cpu(), size.tracks)
    cosine = _lowest_cosine(vectors, on_cpu.embed(music.cqts[: size.checked], exact=True))
    return Result("VINet", cosine, seconds, _timed(plain, size.tracks)[1])


def words_encoder(music: Music, size: Size, device: torch.device) -> Result:
    """With random weights, which take as long as Whisper's."""
    on_cpu = WordsNetwork(size.words).eval()
    network = copy.deepcopy(on_cpu).to(device)
    tracks = _mel_chunks(music, size.words.chunk_frames * COLUMNS_PER_FRAME)
    mels = [chunks.tobytes() for chunks in tracks]

    def steps(network: WordsNetwork, chunks: Tensor) -> Tensor:
        return network.whisper(chunks).float().unflatten(1, (-1, TOKENS_PER_STEP)).mean(2)

    def plain() -> None:
        _plain_loop(lambda chunks: network.projection(steps(network, chunks)), tracks, device)

    frames, seconds = _timed(lambda: network.frames(mels), size.tracks)
    with torch.no_grad():
        checked = (steps(on_cpu, torch.from_numpy(chunks)) for chunks in tracks[: size.checked])
        expected = [
            Frames(on_cpu.projected(own).flatten(0, 1).numpy()).vectors() for own in checked
        ]
    cosine = _lowest_cosine([own.vectors() for own in frames], expected)
    return Result("words encoder", cosine, seconds, _timed(plain, size.tracks)[1])


def training_step(music: Music, size: Size, device: torch.device) -> Result:
    network = VINet(size.vinet_width)
    task = TripletTask(network, PRESETS["vinet"].margin)
    few, batch = (_crops(music, network, n) for n in (min(CHECKED_CROPS, size.crops), size.crops))

    trained = copy.deepcopy(task).to(device)
    _fit(trained, few, 0)
    on_cpu = copy.deepcopy(task).train()
    on_cpu(*few).backward()
    cosine = _lowest_cosine([_gradient(trained)], [_gradient(on_cpu)])

    seconds = _fit(trained, batch, size.steps)
    plain_seconds = _plain_training(task.to(device), batch, size.steps)
    return Result("training", cosine, seconds, plain_seconds, "step", LEAST_GRADIENT_COSINE)


CASES = bundled_networks, vinet, words_encoder, training_step


def _fit(task: nn.Module, batch: Batch, steps: int) -> float:
    """Seconds for a step of samesong's loop. The rate is 0, so the weights stay as they are."""
    device = next(task.parameters()).device
    warm_up, times = WARM_UP_STEPS[device.type], {}

    def note(progress: Progress) -> None:
        if progress.done in (warm_up, warm_up + steps):
            times[progress.done] = _now(device)

    # One more step is not timed, since it ends by writing a checkpoint.
    plan = Plan(1, warm_up + steps + 1, 0, lambda *_: batch, lambda _: 0.0)
    with tempfile.TemporaryDirectory() as folder:
        fit(task, torch.optim.Adam(task.parameters()), plan, Path(folder, "run"), "", note)
    return (times[warm_up + steps] - times[warm_up]) / max(steps, 1)


def _plain_training(task: nn.Module, batch: Batch, steps: int) -> float:
    device = next(task.parameters()).device
    optimizer = torch.optim.Adam(task.train().parameters(), 0.0)
    scaler = torch.GradScaler(enabled=device.type == "cuda")

    def run(count: int) -> float:
        for _ in range(count):
            optimizer.zero_grad()
            with mixed_precision(device):
                loss = task(*(part.to(device) for part in batch))
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
        return _now(device)

    start = run(WARM_UP_STEPS[device.type])
    return (run(steps) - start) / steps


@torch.inference_mode()
def _plain_loop(
    network: Callable[[Tensor], Tensor], inputs: Iterable[np.ndarray], device: torch.device
) -> None:
    with mixed_precision(device):
        for item in inputs:
            network(torch.from_numpy(item).to(device)).cpu()


def _crops(music: Music, network: VINet, count: int) -> Batch:
    """Pairs of tracks count as the versions of a work."""
    numbers = torch.arange(count)
    tracks = (music.cqts[number % len(music.cqts)][number:] for number in range(count))
    crops = np.stack([_repeated(cqt, network.context_columns) for cqt in tracks])
    return torch.from_numpy(crops), numbers // 2, numbers ^ 1


def _mel_chunks(music: Music, columns: int) -> list[np.ndarray]:
    """Each track as uint8 (chunks, columns, bands), about as long as its CQT."""
    mels = [extract([tune], {"": MelExtractor})[""] for tune in music.tunes]
    chunk_seconds = columns * COLUMN_SAMPLES / SAMPLE_RATE
    return [
        np.resize(
            np.frombuffer(mels[number % len(mels)], np.uint8),
            (round(len(cqt) * COLUMN_SECONDS / chunk_seconds), columns, BANDS),
        )
        for number, cqt in enumerate(music.cqts)
    ]


def _repeated(rows: np.ndarray, length: int) -> np.ndarray:
    return np.resize(rows, (length, rows.shape[1]))


def _gradient(task: nn.Module) -> Tensor:
    return torch.cat([weight.grad.flatten() for weight in task.parameters()]).cpu()


def _lowest_cosine(results: Sequence, expected: Sequence) -> float:
    """NaN if any is. There may be more results than expected ones."""
    flat = (
        [torch.as_tensor(side).double().flatten() for side in pair]
        for pair in zip(results, expected, strict=False)
    )
    return torch.stack([a @ b / (a.norm() * b.norm()) for a, b in flat]).min().item()


def _timed[T](work: Callable[[], T], count: int) -> tuple[T, float]:
    """The result, which must be on the CPU, and the seconds for each item at the second run."""
    work()
    start = time.perf_counter()
    return work(), (time.perf_counter() - start) / count


def _now(device: torch.device) -> float:
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return time.perf_counter()
