"""A user's table to a coded `Dataset`, and back."""
