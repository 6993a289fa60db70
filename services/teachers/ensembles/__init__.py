"""Boosted and imported trees: matching their inputs to columns, and following rows."""
