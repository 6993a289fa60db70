"""From a file of any format to its rows of cells."""
