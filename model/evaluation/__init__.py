"""Measure and calibrate a model on labelled works."""
