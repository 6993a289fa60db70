"""Fair comparisons of methods, on shared folds."""
