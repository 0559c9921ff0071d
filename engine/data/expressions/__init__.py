"""Conditions and formulas, in a small language like R's that can only compute."""
