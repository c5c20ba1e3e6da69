"""The time and pitch grids that all arrays share."""

SAMPLE_RATE = 11025
HOP_SAMPLES = 256

BINS_PER_OCTAVE = 12
OCTAVES = 7
BINS = BINS_PER_OCTAVE * OCTAVES
LOWEST_PITCH = 24  # C1, as a MIDI note number

# A column of the pooled CQT averages this many hops: short enough to follow a sung melody.
HOPS_PER_COLUMN = 5
COLUMN_SECONDS = HOPS_PER_COLUMN * HOP_SAMPLES / SAMPLE_RATE

# A frame is the step of alignment. Halving it would make alignment four times as slow.
COLUMNS_PER_FRAME = 4
FRAME_SECONDS = COLUMNS_PER_FRAME * COLUMN_SECONDS

A4_PITCH = 69
A4_HZ = 440.0
