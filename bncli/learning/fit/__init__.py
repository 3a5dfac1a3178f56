"""Fitting probability tables to a given graph."""
