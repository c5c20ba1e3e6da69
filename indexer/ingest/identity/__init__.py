"""Decide which track a file is, and write that down."""
