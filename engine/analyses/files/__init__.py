"""Analyses whose result is a file: the prepared data, a saved model, or a script for R."""
