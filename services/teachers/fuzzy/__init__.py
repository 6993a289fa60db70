"""The fuzzy-decision forest, and the credal forest that it is compared with."""
