"""Other ways from trees to rules, rebuilt from their descriptions for comparison."""
