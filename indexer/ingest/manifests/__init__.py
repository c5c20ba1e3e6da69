"""Read the lists in which users describe their files."""
