"""The Dataset and its readers."""
