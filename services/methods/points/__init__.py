"""The Points method."""
