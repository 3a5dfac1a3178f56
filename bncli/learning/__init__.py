"""Options, constraints, and what chooses among models."""
