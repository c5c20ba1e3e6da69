"""Train the bundled model from nothing, on synthetic covers."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from model.arrays import Floats
from model.checkpoints import load_bundled
from model.networks.frames import FrameEncoder
from model.networks.segments import SegmentEmbedder
from model.runtime.files import replacing
from model.runtime.progress import Progress, Report
from model.signals.music.alignment import whitened
from model.signals.music.analysis import Analyser
from model.signals.music.cqt import pooled_cqt
from model.signals.music.levels import to_levels
from model.signals.music.settings import AlignmentSettings, FrameSettings
from model.signals.music.signal import Music
from model.signals.music.stored_cqt import Packed, unpack
from model.synthetic.material import load_material
from model.synthetic.pairs import PairSet, song_numbers, write_pairs
from model.synthetic.perform import Reading, perform
from model.training.augment import degrade
from model.training.frame_task import PAIRS_PER_BATCH, FrameTask, frame_batch
from model.training.loop import Batch, Plan, fit
from model.training.muon import Muon
from model.training.recipes import BundledRecipe
from model.training.runs import claim_folder, write_model
from model.training.segment_task import SegmentTask, hubs, segment_batch, whiten
from model.units import COLUMNS_PER_FRAME, FRAME_SECONDS

STEPS_PER_EPOCH = 100
WARM_UP_STEPS = 20
DECAY_SHARE = 0.7
PEAK_RATE = 0.007
PAIRS_PER_PASS = 8
SOLO_FRACTION = 10  # the stage with solos has a tenth of the pairs and of the steps
SOLO_SHARE, SOLO_RATE = 0.2, 0.001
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
        pairs = self.pairs("pairs", PairSet(self.material, self.recipe.pairs, self.recipe.seed))
        torch.manual_seed(self.recipe.seed)
        task = FrameTask(FrameEncoder())
        self._fit("frames", task, self.recipe.frame_steps, partial(frame_batch, pairs))
        embedder = self.embedder(task.encoder, pairs)
        common = hubs(embedder, self._frames(task.encoder, pairs))
        self.learn_solos(task)
        parts = task.encoder_with_melody(), embedder, self.background(task.encoder)
        music = Music(Analyser(*parts, common, FrameSettings(), AlignmentSettings()))
        # Its other signals and its calibration are the bundled model's, until it is calibrated.
        return write_model(self.folder, load_bundled(self.device).with_signal(music))

    def pairs(self, name: str, wanted: PairSet) -> Packed:
        path = self.folder / f"{name}.npy"

        def on_progress(done: int) -> None:
            self.report(Progress(f"performing {name}", done, wanted.count))

        if not path.exists():
            write_pairs(path, wanted, self.workers, on_progress)
        return np.load(path, mmap_mode="r")

    def learn_solos(self, task: FrameTask) -> None:
        """Teach the encoder that a melody alone is music, and not talk.

        The steps are small, so that its frames keep the meaning that the embedder knows.
        """
        count = max(self.recipe.pairs // SOLO_FRACTION, 2 * PAIRS_PER_BATCH)
        solos = self.pairs("solos", PairSet(self.material, count, self.recipe.seed + 1, SOLO_SHARE))
        task.clean_clips = PAIRS_PER_BATCH // 2
        steps = max(self.recipe.frame_steps // SOLO_FRACTION, 1)
        self._fit("solos", task, steps, partial(frame_batch, solos), SOLO_RATE)

    def embedder(self, encoder: FrameEncoder, pairs: Packed) -> SegmentEmbedder:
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
            song_frames = frames[0, :BACKGROUND_FRAMES].cpu().numpy()
            songs.append(to_levels(whitened(song_frames, FrameSettings(), FrameSettings.evening)))
        return torch.from_numpy(np.stack(songs))

    def _fit(
        self,
        name: str,
        task: nn.Module,
        steps: int,
        batch: Callable[[Generator], Batch],
        peak_rate: float = PEAK_RATE,
    ) -> None:
        per_epoch = min(steps, STEPS_PER_EPOCH)
        epochs = steps // per_epoch

        def rate(step: int) -> float:
            left = 1 - step / (epochs * per_epoch)
            return peak_rate * min((step + 1) / WARM_UP_STEPS, 1, left / DECAY_SHARE)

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
            with replacing(path) as unfinished, unfinished.open("wb") as file:
                np.save(file, np.concatenate(parts))
        return np.load(path)
