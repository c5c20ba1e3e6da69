"""The vector and hash indexes, which are caches of the SQL store."""
