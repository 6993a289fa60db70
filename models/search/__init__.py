"""What the rule searches find, and how it holds up."""
