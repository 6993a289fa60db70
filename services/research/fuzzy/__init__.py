"""The fuzzy-decision and credal forests."""
