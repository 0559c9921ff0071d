"""OCCAM's input format."""
