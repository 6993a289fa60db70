"""C4.5 rules, after Quinlan (1993)."""
