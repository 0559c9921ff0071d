"""Scanning every pair or triple of predictors."""
