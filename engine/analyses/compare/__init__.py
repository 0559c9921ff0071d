"""Compare: how far apart the best models of two files are."""
