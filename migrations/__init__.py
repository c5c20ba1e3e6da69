"""Alembic migrations. They ship in the package and are applied when a catalogue is opened."""
