"""Filling gaps by seeded draws, from chained equations."""
