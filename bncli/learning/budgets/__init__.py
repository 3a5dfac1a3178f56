"""Learning at one budget after another."""
