"""What a user may ask of a learner, and the checks of it."""
