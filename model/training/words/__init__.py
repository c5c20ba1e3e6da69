"""How the encoder is tuned: speech is sung over open music, and its renditions must agree."""
