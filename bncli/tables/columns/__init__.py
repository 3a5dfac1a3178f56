"""A column, and what it holds."""
