"""Spectral peaks: the signal that names the exact recording."""
