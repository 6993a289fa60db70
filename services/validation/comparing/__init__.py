"""Rule sets, the teacher and existing scores, side by side on the same held-out rows."""
