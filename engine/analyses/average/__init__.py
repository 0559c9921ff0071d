"""Averaging over the models that a search of the lattice evaluated."""
