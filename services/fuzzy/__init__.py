"""The fuzzy-decision and credal forests, and the tree grower that they share."""
