"""Harmony and melody, from the pooled constant-Q transform."""
