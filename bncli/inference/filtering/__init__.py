"""Inference in a series: each row given those before it, forecasts, and simulation."""
