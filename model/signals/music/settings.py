"""The music signal's numbers. A model file holds them all; these are those of a new model."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FrameSettings:
    """From the encoder's output to the stored frames and embeddings."""

    # The encoder all but silences rap and drum breaks. They are brought back in a recording of
    # which this share of frames is stronger than `music_strength`. A lift of 1 evens all out.
    least_music_share: float = 0.15
    music_strength: float = 0.5
    lift: float = 0.8
    # Each frame is blended with its best repeats, which must hold for six seconds. In less than
    # two minutes, what recurs is mostly the chords, and the melody would be blurred. The upper
    # bound of ten minutes is for time and memory.
    repeat_weight: float = 3.0
    repeats: int = 4
    repeat_context_frames: int = 13
    least_repeat_frames: int = 260
    most_repeat_frames: int = 1300
    faint_length: float = 0.3  # shorter frames count for less in finding repeats
    whitening: float = 5.0  # directions that vary more than this many times the average are damped
    evening: float = 0.8  # near 1, a plain frame counts nearly as much as a striking one
    least_movement: float = 0.45  # sound with less is not scaled up to look like music
    least_total: float = 5.0  # added to each, so that none drags down the background's mean
    least_presence: float = 0.7  # segments with less of the track's best music are not indexed
    # A segment counts for less, the closer its nearest hubs are: it is near every song.
    nearest_hubs: int = 10
    least_hubness: float = 0.25
    hubness_exponent: float = 0.75


@dataclass(frozen=True)
class AlignmentSettings:
    # Similarities have a spread of 1 between unrelated songs. A step gains what exceeds a
    # threshold, and pays to leave the diagonal. Free wandering tells covers from other songs best;
    # a straighter path that gives up less soon finds the edges of the passage best.
    scoring_threshold: float = 1.4
    scoring_skip: float = 0.1
    tracing_threshold: float = 0.8
    tracing_skip: float = 1.2
    least_spread: float = 0.85  # sound without music is not scaled up from below this
    paces: tuple[float, ...] = (1.0, 0.72, 1.4)  # query frames per step; each allows half to twice
    key_probes: int = 96  # query frames that choose the key; a second key finds no more


@dataclass(frozen=True)
class MatchSettings:
    """From stored features to proposals and evidence. No stored feature depends on these."""

    # A clip gets a longer shortlist, 150 tracks for 30 seconds: it is harder to shortlist for,
    # and quick to align.
    shortlist_frames: int = 9600
    shortest_shortlist: int = 100
    longest_shortlist: int = 300
    # The index only counts votes, so more tracks than are wanted are then scored exactly.
    neighbours_per_track: int = 4
    oversampling: int = 3
    most_spares: int = 200
    copy_similarity: float = 0.8  # tracks that are more alike count as one recording
    most_listed: int = 20_000  # tracks that are read in order to get past copies

    # One unrelated pair in 100 totals more than chance * shorter**a * longer**b * backgrounds**c,
    # with the lengths in frames and the product of the two backgrounds. A fit of 1 is that much.
    chance: float = 0.027
    shorter_exponent: float = 0.277
    longer_exponent: float = -0.229
    background_exponent: float = 1.155
    # A song's background is near 2.3 times the root of its length. Sound that resembles nothing
    # has a far lower one, and must not be thought highly distinctive for it.
    least_background: float = 1.4

    # Melody and envelope are compared for the leading quarter of a shortlist, within these bounds,
    # for the first few of every other signal, and for all tracks that fit this well.
    fewest_leaders: int = 5
    most_leaders: int = 20
    lead_key_cost: float = 0.035
    lead_length_cost: float = 0.128
    lead_similarity_weight: float = 2.5
    least_fit_to_examine: float = 1.2
    least_fit_in_key: float = 0.8
    least_track_level: float = 0.5  # a track with less holds only speech, noise or a tone
    least_passage_fit: float = 1.5  # of any shared passage but the best
    least_passage_frames: int = 16

    envelope_lowest_bin: int = 36  # middle C: formants lie above it, and the bass below
    envelope_blur_bins: int = 5  # enough to hide single harmonics, so that the key hardly matters
    envelope_shapes: int = 12
    envelope_settled_frames: int = 17  # what holds for eight seconds is the arrangement
    envelope_in_trace: float = 0.15  # vowels tell one verse from another, and steer the path
    most_envelope: float = 15.0  # of two frames: any two sounds that start from silence agree
    most_envelope_per_fit: float = 15.15  # it confirms music, and proves nothing without it

    # Over n columns, the fine structure of real covers correlates under 2.1 / sqrt(n).
    least_fit_for_fine_structure: float = 0.5
    probe_columns: int = 128
    least_correlation: float = 2.5
