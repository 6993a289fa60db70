"""Decline rules under a budget: finding them, their record, and making them knock-outs."""
