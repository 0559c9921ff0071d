"""The command line: its commands, their flags, and their output."""
