"""Adjusting a rule set by hand, and the figures that guide it."""
