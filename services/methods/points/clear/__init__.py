"""The Clear style of Points: rules that are true, steady and sensible."""
