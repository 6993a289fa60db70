"""What the forest has learnt: importance, confidence, contributions, partial dependence."""
