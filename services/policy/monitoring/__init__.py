"""Real outcomes: feeding them back, watching the rules, and updating them."""
