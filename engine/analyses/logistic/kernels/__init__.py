"""Logistic regression of a two-state outcome on columns of numbers."""
