"""The scan of every pair or triple of predictors for an interaction."""
