"""The rule sheet: a rule set as a committee reads it."""
