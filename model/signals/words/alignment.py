"""Align a window of the query with a track: by the words, then by words and harmony at once."""

from dataclasses import dataclass

import numpy as np

from model.arrays import Floats, Ints
from model.runtime.kernels import kernel
from model.signals.music.alignment import PITCHES, TRANSPOSED
from model.signals.music.evidence import MusicEvidence
from model.signals.music.frames import MELODY_LEVELS
from model.signals.music.path import Path
from model.signals.words.frames import FRAME_SECONDS
from model.signals.words.settings import WordsSettings
from model.units import FRAME_SECONDS as MUSIC_FRAME_SECONDS


@dataclass(frozen=True)
class Agreement:
    words: float  # the totals of the two alignments
    joint: float
    harmony: float  # along the path that the words take alone, in standard deviations, roughly
    path: Path  # of the joint alignment, in the music's frames


@dataclass(frozen=True)
class Window:
    first: int  # of the query's frames
    vectors: Floats
    settings: WordsSettings

    def align(self, track: Floats, music: MusicEvidence) -> Agreement:
        settings, similarity = self.settings, self.vectors @ track.T
        # A frame that is near many of the track's, as a solo is, counts for less.
        similarity /= np.sqrt(np.einsum("ij,ij->i", similarity, similarity) / len(track))[:, None]
        nothing, rows = np.zeros((1, len(track)), np.float32), np.zeros(len(similarity), np.int64)
        costs = settings.words_threshold, settings.words_miss
        words, steps = smith_waterman(similarity, nothing, rows, *costs)
        along, key = self._harmony_along(self._path(steps, 0, music), music)
        if along < settings.key_harmony:
            key = music.aligned.hypothesis.key
        joint, path = self._joint(similarity, key, music)
        return Agreement(words, joint, along, path)

    def _joint(self, similarity: Floats, key: int, music: MusicEvidence) -> tuple[float, Path]:
        settings, ours, theirs = self.settings, music.query.harmony, music.aligned.frames.harmony
        rows = _music_frames(self.first + np.arange(len(similarity)), len(ours))
        columns = _music_frames(np.arange(similarity.shape[1]), len(theirs))
        part = ours[rows[0] : rows[-1] + 1, TRANSPOSED[key]]
        harmony = part.reshape(len(part), -1) @ theirs.reshape(len(theirs), -1).T
        spread = (np.vdot(harmony, harmony) / harmony.size) ** 0.5
        harmony *= settings.harmony_weight / max(spread, settings.least_harmony_spread)
        costs = settings.joint_threshold, settings.joint_miss
        total, steps = smith_waterman(similarity, harmony.take(columns, 1), rows - rows[0], *costs)
        return total, self._path(steps, key, music)

    def _path(self, steps: Ints, key: int, music: MusicEvidence) -> Path:
        """One step for each of the music's query frames, without its similarities."""
        sizes = len(music.query), len(music.aligned.frames)
        ours, kept = np.unique(_music_frames(self.first + steps[:, 0], sizes[0]), return_index=True)
        middles = (ours + 0.5) * MUSIC_FRAME_SECONDS / FRAME_SECONDS - 0.5 - self.first
        theirs = np.interp(middles, *steps.T) if len(kept) > 1 else steps[:1, 1]
        return Path(ours, _music_frames(theirs, sizes[1]), key, sizes, np.zeros(len(ours)))

    def _harmony_along(self, path: Path, music: MusicEvidence) -> tuple[float, int]:
        """How well the harmony agrees, and in which key.

        The melody only helps to choose the key: two speakers of one sentence share theirs.
        """
        ours, theirs, length = path.query_frames, path.track_frames, len(path.query_frames)
        query, track = music.query, music.aligned.frames
        harmony = np.tensordot(query.harmony[ours], track.harmony[theirs], ([0, 2], [0, 2]))
        sung, heard = query.melody[ours] / MELODY_LEVELS, track.melody[theirs] / MELODY_LEVELS
        melody = sung.T @ heard / (np.vdot(sung, sung) * np.vdot(heard, heard) + 1) ** 0.5
        harmony = harmony[TRANSPOSED, PITCHES].sum(1) / length**0.5
        melody = melody[TRANSPOSED, PITCHES].sum(1) * length**0.5
        key = int((harmony + self.settings.melody_weight * melody).argmax())
        return float(harmony[key]), key


def _music_frames(frames: Floats | Ints, count: int) -> Ints:
    """The music's frames in which these frames of words lie."""
    return np.minimum(((frames + 0.5) * FRAME_SECONDS / MUSIC_FRAME_SECONDS).astype(int), count - 1)


@kernel(fastmath=True, nogil=True)
def smith_waterman(
    similarity: Floats, extra: Floats, extra_rows: Ints, threshold: float, miss: float
) -> tuple[float, Ints]:
    """The best total with the steps (1,1), (1,2) and (2,1), and its cells (at least one, 2).

    To each row of similarities, the row of `extra` that `extra_rows` names is added.
    """
    height, width = similarity.shape
    table = np.empty((height + 2, width + 2), np.float32)
    table[:2], table[:, :2] = 0, 0
    best, zero = np.zeros(width, np.float32), np.float32(0)
    cost, floor = np.float32(threshold), np.float32(-miss)
    for i in range(height):
        before, last, totals = table[i], table[i + 1], table[i + 2]
        own, added = similarity[i], extra[extra_rows[i]]
        for j in range(width):
            arrival = max(last[j + 1], max(last[j], before[j + 1]))
            totals[j + 2] = max(arrival + max(own[j] + added[j] - cost, floor), zero)
            best[j] = max(best[j], totals[j + 2])
    j = int(best.argmax()) + 2
    i = int(table[2:, j].argmax()) + 2
    steps, count = np.empty((height, 2), np.int64), 0
    while not count or table[i, j] > 0:
        steps[count, 0], steps[count, 1] = i - 2, j - 2
        count += 1
        even, wide, tall = table[i - 1, j - 1], table[i - 1, j - 2], table[i - 2, j - 1]
        i, j = i - 1 - (tall > max(even, wide)), j - 1 - (wide > even and wide >= tall)
    return float(best.max()), steps[:count][::-1].copy()
