"""How the projection is made: speech is sung over open music, and its renditions must agree."""
