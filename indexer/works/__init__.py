"""Which tracks are one work: labels and groups."""
