"""Applying a Model to a table's rows."""
