"""The command line. Commands import their services late, to start quickly."""
