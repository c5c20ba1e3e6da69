"""Synthetic covers: compose or borrow a song, then perform it several times, differently."""
