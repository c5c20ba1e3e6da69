"""The numbers by which matches become a timeline. A model file holds them with its calibration."""

from dataclasses import dataclass, field
from typing import Any, Self

from model.signals.base import settings_from

# Each cue's weight, and its square's. `benchmarks/edges.py` fits these.
CUE_WEIGHTS = {
    "timbre_jump": [0.577, -0.082],
    "timbre_shift": [-1.178, -0.14],
    "timbre_shift_peak": [1.448, -0.315],
    "texture_jump": [1.571, 0.04],
    "texture_shift": [0.394, -0.181],
    "dip": [0.222, 0.102],
    "soft_start": [-0.515, -0.052],
    "drop": [1.267, -0.114],
    "rise": [0.493, -0.017],
    "fall": [0.598, -0.101],
    "partials_held": [-1.346, -1.615],
    "beat_held": [-0.919, -1.669],
    "music_change": [2.592, 0.151],
    "partials_next": [6.428, -11.827],
    "partials_return": [11.161, -11.039],
    "partials_last": [6.915, -3.213],
    "partials_new": [10.978, -18.38],
    "timbre_next": [-0.401, -0.465],
    "timbre_return": [1.321, -5.074],
    "timbre_last": [4.045, 0.173],
    "timbre_new": [-4.065, -0.049],
    "music_inside": [-0.964, 2.249],
    "music_beyond": [-6.045, 3.33],
    "music_far_beyond": [-4.817, 6.775],
    "hush_inside": [2.243, -1.893],
}


@dataclass(frozen=True)
class TimelineSettings:
    # Recordings.
    same_place_seconds: float = 0.5  # passages whose places in the track differ by less are one
    longest_edit_seconds: float = 2.0  # a pause within a play, where the track jumps
    restart_seconds: float = 5.0  # a jump back to within this of where a play began starts another
    shortest_rest_seconds: float = 3.0  # of a play that has given way to a copy of its recording
    copy_probe_seconds: float = 15.0
    hush_db: float = 45.0  # below its loud passages, a track is silent

    # The search for versions. Short windows find the pieces of a medley, and long ones a distant
    # cover. What is left between the matches is often one whole song, the strongest query of all.
    window_seconds: tuple[float, ...] = (45, 150)
    least_music_seconds: float = 10.0
    longest_gap_seconds: float = 600.0
    window_rerank: int = 20
    gap_rerank: int = 100
    candidates_per_window: int = 2
    doubtful_confidence: float = 0.3

    # From the windows' matches to plays.
    agreement_steps: int = 13  # six seconds, over which a path must agree on average
    most_overlap: float = 0.4  # a match that overlaps better ones by more is dropped
    shortest_version_seconds: float = 4.0
    sure_confidence: float = 0.97  # of a match that stands even within a play of another work
    break_seconds: float = 3.0  # without music, which no match runs across
    long_break_seconds: float = 10.0  # a shorter one may be the song's own drums or rap
    # Two matches of a work are two plays only if cuts part them with this confidence, or more than
    # a lapse lies between them. Even then they are one if there is no more than a pause.
    parting_confidence: float = 0.5
    longest_lapse_seconds: float = 60.0
    longest_pause_seconds: float = 4.0
    whole_share: float = 0.8  # of its track: two such matches are two plays,
    shortest_song_seconds: float = 75.0  # unless the track is so short that it may be one chorus

    # The edges of a version. A cut's log odds come from its cues, and are then weighed with how
    # far a cut soon after it, or later, is clearer, with the music beyond it, and with a bias.
    cue_weights: dict[str, list[float]] = field(default_factory=CUE_WEIGHTS.copy)
    cue_bias: float = -7.839
    cut_weights: tuple[float, ...] = (0.95, -0.614, -0.163, -0.179, 1.468)
    longest_reach_seconds: float = 360.0  # of a performance beyond its match
    stray_seconds: float = 10.0  # of a match beyond its performance
    stray_cost: float = 2.0  # in log odds, for a cut within the match
    unseen_cut: float = 0.1  # the chance that a performance ends with no cut to be heard

    @classmethod
    def restore(cls, config: dict[str, Any]) -> Self:
        return settings_from(cls, config)
