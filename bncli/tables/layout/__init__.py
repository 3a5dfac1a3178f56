"""Where in a file the names and the rows are, and what separates the cells."""
