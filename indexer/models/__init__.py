"""Switch, retrain and calibrate the catalogue's models."""
