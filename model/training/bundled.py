"""Train the bundled model from nothing, on synthetic covers."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from model.alignment import distinctive
from model.arrays import Floats
from model.cqt import pooled_cqt
from model.files import replacing
from model.networks.frames import FrameEncoder
from model.networks.segments import SegmentEmbedder
from model.outline import to_levels
from model.progress import Progress, Report
from model.recogniser import Recogniser
from model.spectrum import Packed, unpack
from model.training.augment import degrade
from model.training.frame_task import FrameTask, frame_batch
from model.training.loop import Batch, Plan, fit
from model.training.muon import Muon
from model.training.recipes import BundledRecipe
from model.training.runs import claim_folder, write_model
from model.training.segment_task import SegmentTask, segment_batch, whiten
from model.training.synthetic.material import load_material
from model.training.synthetic.pairs import song_numbers, write_pairs
from model.training.synthetic.perform import Reading, perform
from model.units import COLUMNS_PER_FRAME, FRAME_SECONDS
from model.verdict import Calibration

STEPS_PER_EPOCH = 100
WARM_UP_STEPS = 20
DECAY_SHARE = 0.7
PEAK_RATE = 0.007
PAIRS_PER_PASS = 8
# Every track is aligned with all of these when it is indexed. More songs gain little.
BACKGROUND_SONGS, BACKGROUND_FRAMES = 16, 256


@dataclass(frozen=True)
class BundledTraining:
    """One run. Each stage keeps its result in `folder`, so that a stopped run goes on."""

    recipe: BundledRecipe
    material: Path | None
    folder: Path
    device: torch.device
    workers: int
    report: Report

    def run(self) -> Path:
        claim_folder(
            self.folder, asdict(self.recipe) | {"material": self.material and self.material.name}
        )
        encoder = self.encoder()
        parts = encoder, self.embedder(encoder), self.background(encoder)
        return write_model(self.folder, Recogniser(*parts, Calibration()))

    def pairs(self) -> Packed:
        path, count = self.folder / "pairs.npy", self.recipe.pairs

        def on_progress(done: int) -> None:
            self.report(Progress("performing songs", done, count))

        if not path.exists():
            write_pairs(path, self.material, count, self.recipe.seed, self.workers, on_progress)
        return np.load(path, mmap_mode="r")

    def encoder(self) -> FrameEncoder:
        pairs = self.pairs()
        torch.manual_seed(self.recipe.seed)
        task = FrameTask(FrameEncoder())
        self._fit("frames", task, self.recipe.frame_steps, lambda rng: frame_batch(pairs, rng))
        return task.encoder

    def embedder(self, encoder: FrameEncoder) -> SegmentEmbedder:
        pairs = self.pairs()
        frames = self._frames(encoder, pairs)
        beats = pairs["beat"][
            song_numbers(len(pairs)), :, COLUMNS_PER_FRAME // 2 :: COLUMNS_PER_FRAME
        ]
        torch.manual_seed(self.recipe.seed)
        task = SegmentTask(SegmentEmbedder(encoder.depth))
        steps = self.recipe.segment_steps
        self._fit("segments", task, steps, lambda rng: segment_batch(frames, beats, rng))
        whiten(task.embedder, frames)
        return task.embedder

    @torch.no_grad()
    def background(self, encoder: FrameEncoder) -> Tensor:
        material, songs = load_material(self.material), []
        torch.manual_seed(self.recipe.seed)
        for number in range(self.recipe.pairs, self.recipe.pairs + BACKGROUND_SONGS):
            rng = np.random.default_rng([self.recipe.seed, number])
            song = material.draw_song(rng, (BACKGROUND_FRAMES + 1) * FRAME_SECONDS)
            cqt = pooled_cqt(perform(rng, song, material.band, Reading()).samples)
            frames = encoder(degrade(torch.from_numpy(cqt).to(self.device)[None]))
            songs.append(to_levels(distinctive(frames[0, :BACKGROUND_FRAMES].cpu().numpy())))
        return torch.from_numpy(np.stack(songs))

    def _fit(
        self, name: str, task: nn.Module, steps: int, batch: Callable[[Generator], Batch]
    ) -> None:
        per_epoch = min(steps, STEPS_PER_EPOCH)
        epochs = steps // per_epoch

        def rate(step: int) -> float:
            left = 1 - step / (epochs * per_epoch)
            return PEAK_RATE * min((step + 1) / WARM_UP_STEPS, 1, left / DECAY_SHARE)

        plan = Plan(epochs, per_epoch, self.recipe.seed, lambda _, rng: batch(rng), rate)
        optimizer = Muon(task.to(self.device), weight_decay=0.05)
        fit(task, optimizer, plan, self.folder / f"{name}.pt", f"learning {name}", self.report)

    @torch.no_grad()
    def _frames(self, encoder: FrameEncoder, pairs: Packed) -> Floats:
        """Float16 frames of every song: (pairs, 2, time, 12, depth)."""
        path = self.folder / "frames.npy"
        if not path.exists():
            torch.manual_seed(self.recipe.seed)
            songs = song_numbers(len(pairs))
            parts = []
            for first in range(0, len(songs), PAIRS_PER_PASS):
                clips = pairs["cqt"][songs[first : first + PAIRS_PER_PASS]]
                cqt = torch.from_numpy(unpack(clips)).to(self.device).flatten(0, 1)
                parts.append(encoder(degrade(cqt)).unflatten(0, (-1, 2)).half().cpu().numpy())
                self.report(Progress("describing songs", first + len(clips), len(songs)))
            with replacing(path) as partial, partial.open("wb") as file:
                np.save(file, np.concatenate(parts))
        return np.load(path)
