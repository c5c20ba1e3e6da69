"""Queries, with the catalogue as the matcher's source of candidates."""
