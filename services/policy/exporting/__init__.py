"""A policy in the formats that other systems run."""
