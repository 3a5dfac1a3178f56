"""The times of a log's rows, from their text and back."""
