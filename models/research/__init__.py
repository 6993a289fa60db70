"""The saved results of experiments."""
