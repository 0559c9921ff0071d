"""Averaging logistic regressions over the subsets of their predictors."""
