"""Tests that suit the data, and the claims that they allow."""
