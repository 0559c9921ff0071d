"""Variable-based search of the lattice of models."""
