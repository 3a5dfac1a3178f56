"""One reader for each kind of file, and the cleaning of its cells."""
