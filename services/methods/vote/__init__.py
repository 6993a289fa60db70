"""The Vote method (PRFRE)."""
