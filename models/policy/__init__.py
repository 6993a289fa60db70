"""The rules as the bank adjusts, runs and monitors them."""
