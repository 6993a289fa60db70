"""Rules drawn from a support vector machine."""
