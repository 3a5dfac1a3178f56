"""Scales, searches and EM for continuous variables. docs/measurements.md has the method."""
