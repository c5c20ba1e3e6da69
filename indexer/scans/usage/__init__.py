"""How often and how long each work was used in the kept scans of a period."""
