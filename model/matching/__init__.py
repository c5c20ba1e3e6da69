"""From the signals' candidates and evidence to verdicts, without any storage."""
