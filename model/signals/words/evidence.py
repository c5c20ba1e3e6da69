"""What the words say of a track: how well they align, and whether the music goes with them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from model.signals.base import Evidence, Pair
from model.signals.music.evidence import MusicEvidence
from model.signals.music.path import Path
from model.signals.words.alignment import Window
from model.signals.words.frames import FRAME_SECONDS, Frames
from model.signals.words.settings import WordsSettings
from model.units import FRAME_SECONDS as MUSIC_FRAME_SECONDS


@dataclass(frozen=True)
class Aligned:
    """How one track aligns with the query. Scores are multiples of what chance gives."""

    words: float
    joint: float
    harmony: float
    chords_only: float  # the music's fit beyond chance, if neither words nor melody bear it out
    frames: int  # of the query, that the scores rest on
    presence: float
    path: Path


@dataclass(frozen=True)
class Examiner:
    """For one query."""

    frames: Frames
    settings: WordsSettings

    @cached_property
    def presence(self) -> float:
        return presence(self.frames, self.settings)

    def share(self, tracks: int) -> int:
        """A long query has more evidence to rank by, and takes longer to align."""
        return tracks if len(self._windows) == 1 else tracks // 2

    def chosen(self, pairs: Sequence[Pair], name: str) -> dict[int, MusicEvidence]:
        """The tracks that the signal `name` proposed, and those whose music fits best."""
        music = {pair.track: cast(MusicEvidence, pair.evidence["music"]) for pair in pairs}
        leaders = sorted(music, key=lambda track: -_fit(music[track]))
        proposed = [pair.track for pair in pairs if name in pair.proposals]
        return {t: music[t] for t in proposed + leaders[: self.share(self.settings.music_leaders)]}

    def align(self, track: Frames, music: MusicEvidence) -> Aligned | None:
        """None if nobody sings in the track."""
        settings = self.settings
        if not (sung := presence(track, settings)):
            return None
        vectors, length = track.vectors(), len(self._windows[0].vectors)
        found = [window.align(vectors, music) for window in self._windows_for(music)]
        found.sort(key=lambda agreement: -agreement.joint)
        best = found[: max(min(settings.most_windows - 1, len(track) // length), 1)]
        chance = (
            settings.chance
            * min(length, len(track)) ** settings.window_exponent
            * max(len(track), settings.shortest_track_frames) ** settings.track_exponent
        )
        words = float(np.mean([agreement.words for agreement in best]) / chance)
        return Aligned(
            words,
            float(np.mean([agreement.joint for agreement in best]) / chance),
            max(*(agreement.harmony for agreement in best), settings.harmony_per_fit * _fit(music)),
            _chords_only(words, music, settings),
            min(length, len(track)) * len(best),
            self.presence * sung,
            best[0].path,
        )

    def evidence(self, tracks: Mapping[int, Aligned], size: int) -> dict[int, Evidence]:
        """Of a shortlist from a catalogue of that size."""
        hubness = self._hubness([aligned.joint for aligned in tracks.values()], size)
        clearest = max((aligned.words for aligned in tracks.values()), default=0)
        rivalry = float(np.interp(clearest, self.settings.rival_words, [0, 1]))
        return {t: self._evidence(aligned, hubness, rivalry) for t, aligned in tracks.items()}

    def _evidence(self, aligned: Aligned, hubness: float, rivalry: float) -> Evidence:
        settings = self.settings
        confirmation = max(aligned.harmony - settings.chance_harmony, 0)
        most = settings.unconfirmed + settings.confirmed_per_harmony * confirmation
        alone = min(aligned.words, most - settings.usual_joint_lead)
        joint = min(aligned.joint, most, alone + settings.most_joint_lead)
        values = {
            "joint": joint - rivalry * aligned.chords_only,
            "alone": alone,
            "hubness": hubness,
            "length": math.log2(aligned.frames / settings.window_frames),
            "uncounted": aligned.words - alone,
        }
        return Evidence(values, aligned.presence, passages=lambda: [aligned.path.alignment()])

    def _hubness(self, scores: Sequence[float], size: int) -> float:
        settings = self.settings
        sung = np.mean([self._singing(window) for window in self._windows[: settings.most_windows]])
        usual = float(np.interp(sung, [0, 1], [settings.playing_hubness, settings.singing_hubness]))
        weak = sorted((score for score in scores if score < settings.convincing), reverse=True)
        if not (runners_up := weak[slice(*settings.runners_up)]):
            return usual
        most = settings.most_hubness_shift
        least = -most * min(size / settings.full_catalogue, 1) ** 2
        return usual + float(np.clip(np.mean(runners_up) - usual, least, most))

    @cached_property
    def _windows(self) -> list[Window]:
        """The most sung first."""
        count = max(round(len(self.frames) / self.settings.window_frames), 1)
        parts = np.array_split(np.arange(len(self.frames)), count)
        windows = (Window(part[0], self.frames.vectors(part), self.settings) for part in parts)
        return sorted(windows, key=self._singing, reverse=True)

    def _windows_for(self, music: MusicEvidence) -> list[Window]:
        """Only a part of the query may be shared, so the music's path adds its window."""
        windows, most = self._windows, self.settings.most_windows
        if path := music.aligned.path:
            middle = np.median(path.query_frames) * MUSIC_FRAME_SECONDS / FRAME_SECONDS
            return windows[:most] + [
                w for w in windows[most:] if w.first <= middle < w.first + len(w.vectors)
            ]
        return windows[:most]

    def _singing(self, window: Window) -> float:
        return float(self.frames.singing[window.first :][: len(window.vectors)].mean())


def presence(frames: Frames, settings: WordsSettings) -> float:
    """By the most sung window. Instruments pass for a voice now and then, but not for long."""
    counts = np.append(0, np.cumsum(frames.singing >= settings.clear_singing))
    length = min(len(frames), settings.window_frames)
    share = (counts[length:] - counts[: len(counts) - length]).max() / max(length, 1)
    return float(np.interp(share, settings.sung_share, [0, 1]))


def _fit(music: MusicEvidence) -> float:
    return music.values["fit"] + music.values["melody"]


def _chords_only(words: float, music: MusicEvidence, settings: WordsSettings) -> float:
    other_words = np.interp(words, settings.doubtful_words, [1, 0])
    other_tune = np.interp(music.values["melody"], settings.doubtful_melody, [1, 0])
    return float(settings.chords_cost * max(music.values["fit"] - 1, 0) * other_words * other_tune)
