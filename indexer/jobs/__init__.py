"""Long work, queued for a worker process."""
