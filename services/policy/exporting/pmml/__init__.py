"""The policy as PMML."""
