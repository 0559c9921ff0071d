"""The JSON API, for scripts that hold a token."""
