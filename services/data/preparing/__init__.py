"""From a table to a data set: roles, outcome, split and bins."""
