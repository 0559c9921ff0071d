"""Timing occamweb beside pyoccam. docs/performance.md has the method and the figures."""
