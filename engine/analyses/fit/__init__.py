"""Fit and SB-Fit: examining given models."""
