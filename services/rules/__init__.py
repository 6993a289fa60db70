"""What all rule methods share: wording, scoring, figures and the search."""
