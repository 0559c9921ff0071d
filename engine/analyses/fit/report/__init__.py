"""A Fit's result as a Report."""
