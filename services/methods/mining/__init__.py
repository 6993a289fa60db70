"""An OR of a few rules that stops the worst rows within a budget, or finds the safest."""
