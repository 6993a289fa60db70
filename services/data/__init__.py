"""From a file to a data set, and from results back to a file."""
