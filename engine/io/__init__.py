"""Readers: from the bytes of a file to a Table, or to baskets of items."""
