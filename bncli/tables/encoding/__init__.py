"""From columns to variables and codes."""
