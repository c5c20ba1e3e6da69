"""What is known of a file, and of where a track's sound lies."""
