"""The catalogue's tables. A change here needs a migration."""
