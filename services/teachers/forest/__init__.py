"""Training a forest, and following rows through it."""
