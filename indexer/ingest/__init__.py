"""Find files, decide which track each is, and store it."""
