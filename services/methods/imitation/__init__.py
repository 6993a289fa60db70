"""Points rules that are fitted to the teacher alone."""
