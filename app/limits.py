"""Defaults and bounds that the routes and the commands share."""

DEFAULT_LIMIT = 10
MOST_CANDIDATES = 1000
RERANK_HELP = (
    "Tracks to align: by default 100, or up to 300 for a clip. With 0 there is no verdict."
)
