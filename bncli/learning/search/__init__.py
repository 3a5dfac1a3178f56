"""Structure searches: one module for each."""
