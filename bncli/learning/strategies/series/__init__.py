"""Learning a dynamic network from rows in time."""
