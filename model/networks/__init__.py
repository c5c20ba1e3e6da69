"""The networks: one that describes frames, and two that embed tracks for the index."""
