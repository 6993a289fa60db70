"""Immutable values, free of Qt and of algorithms."""
