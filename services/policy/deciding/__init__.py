"""From scores to decisions and reasons, for one applicant or a whole file."""
