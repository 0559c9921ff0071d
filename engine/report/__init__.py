"""The Report, its blocks, and writers that know blocks but no analysis."""
