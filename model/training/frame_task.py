"""Teach the frame encoder: the same moment of a song should look alike in any performance."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, one_hot

from model.networks.frames import FrameEncoder
from model.networks.layers import normalise
from model.signals.music.stored_cqt import Packed, unpack
from model.synthetic.pairs import CLIP_COLUMNS, NON_MUSIC_PERIOD, song_numbers
from model.training.augment import degrade, equalise
from model.units import COLUMNS_PER_FRAME

PAIRS_PER_BATCH = 16
CROP_COLUMNS = 112
# Frames compared at a time. Longer windows are told apart too easily to teach anything.
WINDOW_FRAMES = 4
LABEL_WEIGHT, LABEL_GAIN = 0.5, 3
# How hard the frames of speech, noise and drums are pressed to zero.
NON_MUSIC_WEIGHT = 0.7


def frame_batch(pairs: Packed, rng: Generator) -> tuple[Tensor, ...]:
    """Crops around one moment of each pair. The first halves of the pairs come first."""
    clips = pairs[rng.choice(song_numbers(len(pairs)), PAIRS_PER_BATCH, replace=False)].T.ravel()
    non_music = pairs[rng.choice(np.arange(0, len(pairs), NON_MUSIC_PERIOD))]["cqt"]
    beats = clips["beat"]
    reach = CROP_COLUMNS // 2
    earliest, latest = beats[:, reach].reshape(2, -1), beats[:, -reach].reshape(2, -1)
    middle = earliest.max(0) + rng.random(PAIRS_PER_BATCH) * (latest.min(0) - earliest.max(0))
    starts = (beats < np.tile(middle, 2)[:, None]).sum(1) - reach + rng.integers(-2, 3, len(clips))
    columns = starts.clip(0, beats.shape[1] - CROP_COLUMNS)[:, None] + np.arange(CROP_COLUMNS)
    crop = np.arange(len(clips))[:, None], columns
    arrays = (
        unpack(clips["cqt"][crop]),
        unpack(np.roll(non_music, rng.integers(CLIP_COLUMNS), axis=1)[:, :CROP_COLUMNS]),
        beats[crop].reshape(len(clips), -1, COLUMNS_PER_FRAME).mean(2),
        clips["key_shift"].astype(np.int64),
        clips["melody"][crop][:, ::2].astype(np.int64),
        clips["chord"][crop][:, ::2].astype(np.int64),
    )
    return tuple(torch.from_numpy(array) for array in arrays)


class FrameTask(nn.Module):
    """A contrastive loss on short windows. Naming melody and chords as well speeds it up."""

    def __init__(self, encoder: FrameEncoder) -> None:
        super().__init__()
        self.clean_clips = 0  # how many of a batch are not degraded
        self.encoder = encoder
        self.labels = nn.Linear(encoder.fold.out_features, 3)

    def forward(
        self,
        songs: Tensor,
        non_music: Tensor,
        beats: Tensor,
        key_shifts: Tensor,
        melody: Tensor,
        chords: Tensor,
    ) -> Tensor:
        with torch.autocast(songs.device.type, enabled=False):
            cqt = torch.cat([degrade(songs), equalise(non_music)])
            if self.clean_clips:
                clean = torch.randperm(len(songs))[: self.clean_clips]
                cqt[clean] = equalise(songs[clean])
        heard = self.encoder.listen(cqt)
        frames, idle_frames = self.encoder.describe(heard).split([len(songs), len(non_music)])
        return (
            _matching_loss(frames, beats, key_shifts)
            + LABEL_WEIGHT * self._naming_loss(heard[: len(songs)], melody, chords)
            + NON_MUSIC_WEIGHT * idle_frames.square().sum((2, 3)).mean()
        )

    def encoder_with_melody(self) -> FrameEncoder:
        """The encoder, keeping the part of this task that names the melody."""
        encoder = FrameEncoder(has_melody=True)
        sung = {
            f"sung.{name}": LABEL_GAIN * value[:1]
            for name, value in self.labels.state_dict().items()
        }
        encoder.load_state_dict(self.encoder.state_dict() | sung)
        return encoder

    def _naming_loss(self, heard: Tensor, melody: Tensor, chords: Tensor) -> Tensor:
        sung, root, sounding = (
            (LABEL_GAIN * self.labels(normalise(heard)).float()).flatten(0, 1).unbind(-1)
        )
        sung_or_rest = nn.functional.pad(sung, (0, 1))
        tones = one_hot(chords.flatten(0, 1), 12).amax(1).float()
        return (
            2 * cross_entropy(sung_or_rest, melody.flatten())
            + 0.5 * cross_entropy(root, chords[..., 0].flatten())
            + 2 * binary_cross_entropy_with_logits(sounding, tones)
        )


def _matching_loss(frames: Tensor, beats: Tensor, key_shifts: Tensor) -> Tensor:
    """Each window must pick out its twin from all the other songs' windows, in every key."""
    first, second = frames.chunk(2)
    first_beats, second_beats = beats.chunk(2)
    songs = torch.arange(len(first), device=frames.device)
    distance, nearest = (first_beats[:, :, None] - second_beats[:, None]).abs().min(2)
    second = second[songs[:, None], nearest]
    overlaps = distance < second_beats.diff().mean(1, keepdim=True)

    def windows(x: Tensor) -> Tensor:
        return x.unfold(1, WINDOW_FRAMES, 2).flatten(0, 1)

    queries, twins, usable = windows(first), windows(second), windows(overlaps).all(1)
    in_every_key = torch.stack([twins.roll(key, 1).flatten(1) for key in range(12)])
    logits = (queries.flatten(1) @ in_every_key.flatten(0, 1).T).float() * (20 / WINDOW_FRAMES)

    song = songs.repeat_interleave(len(queries) // len(songs))
    number = torch.arange(len(queries), device=frames.device)
    targets = (torch.sub(*key_shifts.chunk(2)) % 12)[song] * len(queries) + number
    # Songs repeat themselves, so a song's other windows are neither right nor wrong.
    unfair = ((song[:, None] == song) & (number[:, None] != number)).repeat(1, 12)
    return cross_entropy(logits.masked_fill(unfair, -1e4)[usable], targets[usable])
