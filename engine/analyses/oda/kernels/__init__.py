"""Optimal data analysis: rules of maximum accuracy, and their significance."""
