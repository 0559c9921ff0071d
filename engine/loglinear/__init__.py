"""Margins and log-linear fits, at a cost that follows the data and not the state space."""
