"""Long recordings: their timelines, the record of these, its review, and reports on it."""
