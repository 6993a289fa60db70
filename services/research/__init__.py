"""Experiments, and the learners that only they use."""
