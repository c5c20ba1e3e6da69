"""Every number that the peaks, their hashes and their evidence depend on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Picking:
    """What the stored peaks depend on. Levels are natural logarithms of magnitude."""

    # A cell's contrast is its level above the running mean of its bin, which takes out hum and a
    # room's colour, and above the mean of the bins around it, which takes out clicks.
    memory_frames: int = 44
    span_bins: int = 31
    smoothing: float = 0.15  # the weight of each neighbouring frame
    floor: float = 0.001  # of a frame's mean power, added so that empty bands stay flat
    # A peak's strength is its contrast plus some of its level, since loud peaks outlast noise.
    level_weight: float = 0.45
    # Small loudspeakers lose the bass, and rooms and streets are loudest there. Below the knee
    # the level counts for less, by this power of the frequency.
    knee_bin: int = 200
    tilt: float = 1.6
    least_contrast: float = 0.15
    memory_blocks: int = 10  # of the running mean strength, from which strengths are measured
    peaks_per_block: int = 60


@dataclass(frozen=True)
class Hashing:
    """What the index depends on. The counts are per block, and trade recall for its size."""

    pair_peaks: int = 25
    pairs: int = 21
    pair_frames: int = 31  # how far the second peak may lie from the first
    pair_bins: int = 128
    quad_peaks: int = 10
    quads: int = 8
    quad_partners: int = 5  # a quad is a peak and three of its strongest successors
    quad_frames: int = 40
    quad_octaves: float = 1.3
    ratio_steps: int = 48  # to the octave
    time_steps: int = 5  # between a quad's first and last peak


@dataclass(frozen=True)
class Search:
    """How hard a query looks in the index. The counts trade recall for time."""

    peaks_per_block: int = 100
    window_frames: int = 220
    # A clip has one chance. The windows of a longer query share its budget, down to a floor.
    clip_windows: int = 2
    clip_pairs: int = 16_000
    window_pairs: int = 1_500
    clip_hits: int = 600_000
    window_hits: int = 40_000
    quad_peaks: int = 16
    quad_partners: int = 8
    window_quad_partners: int = 6
    # A clean copy has the very landmarks that its track stores, so a glance at those finds it.
    glance_hits: int = 8_000
    least_glance_hits: int = 6
    glance_quads: int = 12
    # No other track is looked for if this share of so many strongest peaks are of one.
    clear_share: float = 0.84
    clear_peaks: int = 30
    doubt: float = 0.15  # a value this near to a step's border is looked up on both sides
    slack_cost: float = 0.8  # in strength, for a pair that is looked up a frame longer or shorter
    vote_slope: float = 0.4  # a hit's vote is e to this times its query peaks' strength
    most_strength: float = 3.0  # above the mean
    rarity_power: float = 0.3
    widest_change: float = 2.1  # of pitch or tempo, as a ratio
    clip_seeds: int = 100
    window_seeds: int = 4
    least_window_hits: int = 4  # of a seed
    least_hit_share: float = 0.1  # of the best seed's
    sure_hits: int = 12  # seeds with so many are all followed, since a recording may have copies
    # A clip that the index cannot place is slid along so many of the music's best tracks.
    second_looks: int = 12


@dataclass(frozen=True)
class Standardising:
    """Each bin of a relief is standardised over stretches of about this length, then each frame."""

    stretch_frames: int = 220
    least_bin_variance: float = 0.0025  # what hardly varies is not scaled up
    least_frame_variance: float = 0.2


@dataclass(frozen=True)
class Following:
    """How a seed grows into a stretch. Scores and heights are in standard deviations."""

    weight_slope: float = 0.3  # a peak's weight is e to this times its strength
    least_score: float = 4.5  # of a seed
    # In a grid around an estimate, a step of 1 moves the highest peaks by a bin in pitch, and those
    # at the ends of the span by a frame in time. The strongest few peaks are enough to choose.
    pitch_step: float = 0.002
    shortest_grid_frames: int = 60
    rough_step: float = 1.2
    rough_steps: int = 6
    rough_reach_frames: int = 4
    rough_peaks: int = 200
    fine_step: float = 0.6
    fine_steps: int = 2
    fine_reach_frames: int = 2
    fine_peaks: int = 1500
    most_rounds: int = 8
    # A change of pitch or tempo has many chances to fit noise. It must add this much, and this
    # share, to the squared score of the unaltered track.
    least_gain: float = 40.0
    least_gain_share: float = 0.15
    edge_height: float = 0.4  # a stretch goes on while the relief under the peaks is above this
    lapse_frames: int = 55  # and through a lapse of about this length
    # Two stretches on one line are one if the track can be heard between them, however faintly.
    bridge_frames: int = 650
    least_bridge_score: float = 5.0


@dataclass(frozen=True)
class Proof:
    """When a stretch shows the same recording. See `proof.py` for the terms."""

    least_frames: int = 28
    judged_frames: int = 110  # a shorter stretch is judged with its surroundings
    least_detail: float = 7.4
    least_altered_detail: float = 10.5
    # These rise with the stretch's length past ten seconds, over which a close cover adds up; and
    # their squares with the logarithm of the chances that a longer query and catalogue give.
    length_power: float = 0.2
    chance_weight: float = 3.5
    usual_tracks: int = 2000
    # What the notes count for: this much in sheer noise, and less as the query's own sounds last.
    notes_in_noise: float = 0.65
    notes_per_persistence: float = 10.0
    least_notes: float = -0.5
    # Held notes have little detail. Unaltered, and this high, they need only this much.
    held_height: float = 1.15
    held_detail: float = 9.0
    most_held_persistence: float = 0.25  # a clean query must do better
    own_lags: int = 6  # the lags from here to the next show what chance does for a pair
    chance_lags: int = 80
    most_spread: float = 2.5  # of chance; a wider one comes from repeats, which rivals show
    loop_frames: int = 350
    most_rivalry: float = 0.65
    chance_bump: float = 2.0  # what chance gives the best rival
    least_rival_share: float = 0.3  # of the stretch, by which a rival is judged
    # Where nearly every peak is there, neither notes nor a loop can explain it.
    whole_height: float = 2.1
    whole_frames: int = 65
    # A track that is little but a loop must be there in full.
    most_whole_rivalry: float = 0.8
    whole_looped_height: float = 2.3
    most_absent_share: float = 0.018
    # A stored track as the query has only its peaks, whose coincidences stand far higher.
    sparse_factor: float = 1.5
    least_sparse_height: float = 1.5


@dataclass(frozen=True)
class PeakSettings:
    picking: Picking = Picking()
    hashing: Hashing = Hashing()
    search: Search = Search()
    standardising: Standardising = Standardising()
    following: Following = Following()
    proof: Proof = Proof()
