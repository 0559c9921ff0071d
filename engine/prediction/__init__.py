"""Models that are learned from data, saved, and used on other cases."""
