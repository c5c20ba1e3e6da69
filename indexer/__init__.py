"""Everything stateful: the catalogue's tables, its vector index, ingest, search and jobs."""
