"""The SQL store: its settings, its tables and what they hold."""
