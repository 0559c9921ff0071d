"""The compiled loops of a tree's pruning and enumeration."""
