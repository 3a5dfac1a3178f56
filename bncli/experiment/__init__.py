"""Configs, the grid of runs, metrics, and stored results."""
