"""Which tracks are one work: works, labels and suggested groups."""
