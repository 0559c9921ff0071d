"""Scoring and screening state-based models."""
