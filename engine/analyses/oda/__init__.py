"""UniODA: the most accurate rule for each attribute; and the range test."""
