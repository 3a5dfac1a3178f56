"""Simulated annealing over DAGs, within a junction tree budget."""
