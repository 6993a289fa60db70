"""What the user asks of each step."""
