"""Figures as SVG or PDF. Only `drawing` is quick to import."""
