"""Generated songs and their covers, for training, tests and the demo."""
