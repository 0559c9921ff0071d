"""Readers of tables as people keep them, from any format into a Table."""
