"""Adjusting a rule set by hand, and the metrics that guide it."""
