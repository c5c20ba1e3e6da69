"""The words signal's numbers. A model file holds them all; these are those of a new model."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FrameSettings:
    """From the log-mel spectrogram to the stored frames and the index's vectors."""

    # The first four layers of whisper-base. Later ones, and whisper-small, tell no more.
    width: int = 512
    layers: int = 4
    chunk_frames: int = 125  # 20 s are heard at once; less context costs accuracy
    channels: int = 320
    settled_steps: int = 25  # what holds for two seconds is the voice, the band and the room
    # A frame's length before scaling tells how much is articulated. Between these it turns from
    # playing to singing, on average over a second.
    playing_length: float = 8.5
    singing_length: float = 11.5
    singing_frames: int = 7
    # The index has a vector for a second of words every 0.64 s, unless nobody sings there.
    phrase_dimensions: int = 128
    phrase_frames: int = 7
    phrase_hop_frames: int = 4
    least_phrase_singing: float = 0.1


@dataclass(frozen=True)
class WordsSettings:
    """From stored frames to proposals and evidence. No stored feature depends on these."""

    shortlist: int = 20
    most_phrases: int = 300  # of one query
    neighbours: int = 32
    vote_frames: int = 94  # each 15 s of the query vote on their own, so the tempo may differ
    offset_frames: int = 16  # votes agree if they are about this close in time

    # Words are aligned for the tracks that they propose, and for this many whose music fits best.
    # A query of several windows takes half as many of each.
    music_leaders: int = 18
    window_frames: int = 188  # 30 s
    most_windows: int = 3  # the most sung ones, and the one in which the music matches
    # Similarities have a spread of 1. A step gains what exceeds a threshold, and a miss costs
    # little, so that a path crosses the rests between lines.
    words_threshold: float = 2.0
    words_miss: float = 0.6
    joint_threshold: float = 2.05
    joint_miss: float = 0.9
    harmony_weight: float = 0.55  # against the words, in the joint alignment
    least_harmony_spread: float = 0.85
    melody_weight: float = 4.0  # against the harmony, in choosing the key
    key_harmony: float = 3.0  # with less along the words' path, the music signal's key is taken

    # Chance totals grow with these powers of the two lengths in frames. A short track is mostly
    # a part of a song, and as much less likely to hold a given line as to hold a chance match.
    window_exponent: float = 0.45
    track_exponent: float = 0.2
    shortest_track_frames: int = 560
    chance: float = 0.8

    # Words without the music are a quotation. They count up to `unconfirmed`, and for more as the
    # harmony along their path exceeds `chance_harmony`. The music's own fit can stand in for that.
    unconfirmed: float = 2.35
    chance_harmony: float = 7.0
    confirmed_per_harmony: float = 0.4
    harmony_per_fit: float = 8.0
    # The joint score leads that of the words alone. By much more, it is only the same chords.
    usual_joint_lead: float = 0.7
    most_joint_lead: float = 1.3
    # Words that are not found prove little, since some singers cannot be understood. But if they
    # are found in a rival, a track with other words and another tune is another song, however well
    # its chords fit. A translation keeps its tune. Each pair is where a no turns into a yes.
    rival_words: tuple[float, float] = (2.5, 4.0)
    doubtful_words: tuple[float, float] = (1.4, 2.2)
    doubtful_melody: tuple[float, float] = (0.2, 0.35)
    chords_cost: float = 1.5

    # Hubness is the joint score of these runners-up: some singers are near every other one. It is
    # bounded around what is usual for the query's share of singing, which is all that a small
    # catalogue can go by.
    runners_up: tuple[int, int] = (1, 7)
    convincing: float = 3.0  # a track with more is no runner-up
    playing_hubness: float = 0.9
    singing_hubness: float = 1.65
    most_hubness_shift: float = 0.8
    full_catalogue: int = 1500

    # The words turn from absent to present as this share of a window is clearly sung.
    clear_singing: float = 0.8
    sung_share: tuple[float, float] = (0.03, 0.2)
