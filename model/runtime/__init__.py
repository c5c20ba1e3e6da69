"""Devices, processes, batches, progress and safe file writes."""
