"""Cases as sets of items, and the two formats that only association rules read."""
