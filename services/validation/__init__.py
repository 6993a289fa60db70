"""Checks of a finished project: comparison, stability and replay."""
