"""The levels of SB-Search. Its beam, measures and report are those of Search."""
