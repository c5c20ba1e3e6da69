"""Files in, samples and tags out. Nothing here imports torch."""
