"""What only the fuzzy-forest experiment needs."""
