"""Models that are made of weights which others have published."""
