"""Checks of a finished project: stability, replay and the report."""
