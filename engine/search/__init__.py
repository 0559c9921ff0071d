"""Searching a lattice of models: strategies, scorers and screening."""
