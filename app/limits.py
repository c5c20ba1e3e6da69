"""Defaults and bounds that the routes and the commands share."""

DEFAULT_LIMIT = 10
DEFAULT_RERANK = 100
MOST_CANDIDATES = 1000
