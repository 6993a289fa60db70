"""Choosing the trees that supply the rules."""
