"""The models that rules are drawn from, and their explanations."""
