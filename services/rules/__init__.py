"""What all rule methods share: boxes, wording, scoring, assessment and NSGA-II."""
