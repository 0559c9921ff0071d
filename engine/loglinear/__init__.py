"""Margins and maximum-entropy fits, at a cost that follows the data."""
