"""The weight-of-evidence scorecard, held as one-condition rules."""
