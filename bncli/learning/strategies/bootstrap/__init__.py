"""How far a structure can be trusted: searches of resampled rows, and their consensus."""
